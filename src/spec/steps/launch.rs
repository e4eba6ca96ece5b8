//! Kernel launches and host functions.

use crate::spec::containers::Several;
use crate::spec::decode::{Decode, Decoder};
use crate::spec::form::{Field, Form};
use crate::spec::record::records;
use crate::spec::scalars::{Condition, NameOrNumber, Number, Size, Word};
use crate::spec::values::{Dimensions, WrittenData, element_fields, only_entry};
use crate::spec::words::{ElementType, Keyword, keywords};
use crate::spec::yaml::{YamlEntry, YamlNode};

keywords! {
    BuiltInKernel {
        Fill = "fill",
        Add = "add",
        Copy = "copy",
        SetCondition = "set_condition",
        CountDown = "count_down",
    }

    BufferUse { In = "in", Out = "out", InOut = "inout" }
}

records! {
    LaunchStep {
        /// One of the file's `kernels`, or a built-in one, which works on u32 elements: `fill
        /// [buffer, value]`, `add [buffer, value]`, `copy [from, to]`, `set_condition [condition,
        /// value]`, or `count_down [condition, buffer]`, which subtracts 1 from the first element,
        /// stopping at 0, and sets the condition to whether it is still above 0.
        kernel: Option<Word>,
        /// For the file's own kernels: `{in: BUFFER}`, `{out: BUFFER}`, `{inout: BUFFER}` or a
        /// value such as `{u32: 5}`.
        args: Several<WrittenArgument>,
        /// For the file's own kernels: a number or three. Default 1.
        grid: Option<Dimensions>,
        /// For the file's own kernels: a number or three. Default 1.
        block: Option<Dimensions>,
        /// For the file's own kernels: bytes of dynamic shared memory. For more than 48 KiB, first
        /// raise the kernel's limit with a `call` of `cuFuncSetAttribute`.
        shared: Option<Size>,
        /// For the file's own kernels, outside a graph's `nodes`: the blocks in a cluster, as a
        /// number or three. Needs `attr.cluster_launch`.
        cluster: Option<Dimensions>,
        /// For the file's own kernels, outside a graph's `nodes`: all blocks run at once. Needs
        /// `attr.cooperative_launch`. Default `false`.
        cooperative: Option<Condition>,
        /// An executable graph, in place of a kernel.
        graph: Option<Word>,
        /// Default `default`.
        stream: Option<Word>,
    }

    CallbackStep {
        /// Pageable, pinned or managed memory.
        buffer: Word,
        /// What to write.
        data: WrittenData,
        /// Default `default`.
        stream: Option<Word>,
    }
}

/// A kernel's argument, as a spec writes it.
#[derive(Clone, Debug)]
pub enum WrittenArgument {
    Bare(NameOrNumber),
    Buffer(BufferUse, Word),
    Scalar(ElementType, Number),
}

impl Decode for WrittenArgument {
    fn decode(node: &YamlNode, decoder: &mut Decoder) -> Option<Self> {
        if node.scalar().is_some() {
            return NameOrNumber::decode(node, decoder).map(Self::Bare);
        }
        let keys: Vec<_> = BufferUse::words().chain(ElementType::words()).collect();
        let YamlEntry { key, value, .. } = only_entry(node, &keys, decoder)?;
        match BufferUse::from_word(key) {
            Some(direction) => Some(Self::Buffer(direction, Word::decode(value, decoder)?)),
            None => Some(Self::Scalar(
                ElementType::from_word(key)?,
                Number::decode(value, decoder)?,
            )),
        }
    }

    fn form() -> Form {
        Form::Named("ARGUMENT", || {
            let buffers = [
                ("in", "It reads this buffer."),
                ("out", "It writes this buffer."),
                ("inout", "It does both."),
            ];
            let buffers = buffers.map(|(key, help)| Field::optional(key, help, Word::form()));
            let fields = buffers.into_iter().chain(element_fields(Number::form));
            Form::Either(vec![NameOrNumber::form(), Form::Record(fields.collect())])
        })
    }
}
