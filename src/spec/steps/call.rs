//! Calls to any function of CUDA. Only planning knows the signatures, so it checks the arguments.

use crate::spec::Span;
use crate::spec::containers::{Named, Table};
use crate::spec::decode::{Decode, Decoder};
use crate::spec::form::Form;
use crate::spec::record::records;
use crate::spec::scalars::{NameOrNumber, Word};
use crate::spec::words::keywords;
use crate::spec::yaml::{YamlKind, YamlNode};

keywords! {
    /// The forms in which `{image}` gives a kernel.
    ImageForm { Ptx = "ptx", Cubin = "cubin", Fatbin = "fatbin" }
}

records! {
    CallStep or function {
        /// Its name in NVIDIA's reference, or `{runtime: NAME, driver: NAME}`. An instance of an
        /// API that has none is skipped.
        function: FunctionChoice,
        /// A list with one entry for each parameter, or `{runtime: LIST, driver: LIST}`. See
        /// [Call any function](call.md).
        args: Option<CallArgument>,
        /// A saved address of the function, as from `cuGetProcAddress`. The call goes there.
        through: Option<Word>,
        /// For `cudaGetErrorName` and `cudaGetErrorString`: a name for the text that they return.
        returns: Option<Word>,
    }

    FunctionsByApi {
        /// The function for instances of the runtime API.
        runtime: Option<FunctionName>,
        /// The function for instances of the driver API.
        driver: Option<FunctionName>,
    }
}

impl CallStep {
    /// The names that it gives to saved values and counters.
    pub fn saved_names(&self) -> Vec<&Word> {
        let parts = self.args.iter().flat_map(CallArgument::parts);
        let names = parts.filter_map(|it| it.get("save").or(it.get("counter"))?.scalar());
        Vec::from_iter(self.returns.iter().chain(names.map(|name| &name.word)))
    }
}

/// The name of a function. It has a form of its own, so that an editor can complete it.
#[derive(Clone, Debug)]
pub struct FunctionName(pub Word);

impl Decode for FunctionName {
    fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        Word::decode(node, decoder).map(Self)
    }

    fn form() -> Form {
        Form::Scalar("function")
    }
}

/// One function, or one for each API.
#[derive(Clone, Debug)]
pub enum FunctionChoice {
    One(FunctionName),
    ByApi(FunctionsByApi),
}

impl Decode for FunctionChoice {
    fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        if node.entries().is_empty() {
            FunctionName::decode(node, decoder).map(Self::One)
        } else {
            FunctionsByApi::decode(node, decoder).map(Self::ByApi)
        }
    }

    fn form() -> Form {
        Form::Either(vec![FunctionName::form(), FunctionsByApi::form()])
    }
}

/// An argument as written. The type of its parameter says how it is read.
#[derive(Clone, Debug)]
pub enum CallArgument {
    Scalar(NameOrNumber),
    List(Span, Vec<CallArgument>),
    Map(Span, Vec<Named<CallArgument>>),
}

impl CallArgument {
    pub fn span(&self) -> Span {
        match self {
            Self::Scalar(scalar) => scalar.word.span(),
            Self::List(span, _) | Self::Map(span, _) => *span,
        }
    }

    /// The entries of a map. Anything else has none.
    pub fn entries(&self) -> &[Named<Self>] {
        match self {
            Self::Map(_, entries) => entries,
            Self::Scalar(_) | Self::List(..) => &[],
        }
    }

    fn scalar(&self) -> Option<&NameOrNumber> {
        match self {
            Self::Scalar(scalar) => Some(scalar),
            Self::List(..) | Self::Map(..) => None,
        }
    }

    /// This argument and every argument within it.
    fn parts(&self) -> Vec<&Self> {
        let mut parts = vec![self];
        if let Self::List(_, items) = self {
            parts.extend(items.iter().flat_map(Self::parts));
        }
        parts.extend(self.entries().iter().flat_map(|it| it.value.parts()));
        parts
    }

    pub fn scalars(&self) -> Vec<&NameOrNumber> {
        self.parts().into_iter().filter_map(Self::scalar).collect()
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let entry = self.entries().iter().find(|entry| *entry.name == *key);
        entry.map(|entry| &entry.value)
    }
}

impl Decode for CallArgument {
    fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        Some(match node.kind {
            YamlKind::Scalar(_) => Self::Scalar(NameOrNumber::decode(node, decoder)?),
            YamlKind::List(_) => Self::List(node.span, Vec::decode(node, decoder)?),
            YamlKind::Map(_) => Self::Map(node.span, Table::decode(node, decoder)?.0),
            YamlKind::Null => {
                let help = "a null pointer is `nullptr`";
                return decoder.fail_at(node.span, "a value is missing after this", help);
            }
        })
    }

    fn form() -> Form {
        Form::Named("VALUE", || {
            let inner = || Box::new(Self::form());
            let (list, map) = (Form::List(inner()), Form::Map(inner(), vec![]));
            Form::Either(vec![NameOrNumber::form(), list, map])
        })
    }
}
