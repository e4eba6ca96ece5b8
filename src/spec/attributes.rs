//! The device attributes, which expressions read as `attr.NAME`.

use super::words::keywords;

/// Defines [`Attribute`] from rows of a variant, a name, and any older name that NVIDIA's
/// header keeps.
macro_rules! attributes {
    ($($variant:ident $name:literal $($older:literal)*,)+) => {
        keywords! {
            /// A device attribute. Its word is the driver's name in lower case, without the prefix.
            Attribute { $($variant = $name),+ }
        }

        impl Attribute {
            /// Reads an attribute's name, or an older one.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name $(| $older)* => Some(Self::$variant),)+
                    _ => None,
                }
            }
        }
    };
}

include!("generated/attributes.rs");
