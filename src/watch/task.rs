//! What a call gives a stream or a graph, with its arguments read.

use std::rc::Rc;

use super::argument::Argument;
use super::kernels::{Kernels, Launch};
use super::record::Call;
use crate::effects::{BoxSide, Command, Space, Value};
use crate::order::Rows;

/// The rows and the slices of an array count as this far apart, which is more than any has.
const ARRAY_STRIDES: [u64; 2] = [1 << 24, 1 << 44];

#[derive(Clone)]
pub enum Task {
    /// A copy, or with no source a memset.
    Transfer {
        from: Option<Region>,
        to: Region,
        is_batched: bool,
        reads_at_once: bool,
    },
    Kernel(Rc<Launch>),
    HostFunction,
    Record(u64),
    Wait(u64),
    Allocate {
        address: u64,
        size: u64,
    },
    Free(u64),
    /// A write that other work or the host may be polling for.
    WriteValue,
    WaitValue,
    LaunchGraph(u64),
    /// It takes its turn, and touches nothing that another access could race with.
    Empty,
    /// It takes its turn, and what it touches is not known.
    Unjudged,
}

/// Bytes of linear memory or of an array.
#[derive(Clone, Copy)]
pub struct Region {
    /// The handle of the array, if the rows lie in one.
    pub array: Option<u64>,
    pub rows: Rows,
}

impl Region {
    pub fn linear(start: u64, size: u64) -> Self {
        Self {
            array: None,
            rows: (start..start.saturating_add(size)).into(),
        }
    }

    fn of(side: &BoxSide<Argument>, [width, height, depth]: [u64; 3]) -> Self {
        let array = (side.space == Space::Array).then(|| side.base.word());
        let pitch = if side.pitch == 0 { width } else { side.pitch };
        let slice = pitch.saturating_mul(if side.rows == 0 { height } else { side.rows });
        let (base, [pitch, slice]) = match array {
            Some(_) => (0, ARRAY_STRIDES),
            None => (side.base.word(), [pitch, slice]),
        };
        let offsets = side.origin.iter().zip([1, pitch, slice]);
        let start = offsets.fold(base, |at, (count, stride)| {
            at.saturating_add(count.saturating_mul(stride))
        });
        Self {
            array,
            rows: Rows::new(start, width, [(height, pitch), (depth, slice)]),
        }
    }
}

impl Task {
    /// `None` for a child graph, whose tasks only the graphs know.
    pub fn of(command: &Command<Argument>, call: &Call, kernels: &Kernels) -> Option<Self> {
        Some(match command {
            Command::Copy(copy) => Self::Transfer {
                from: Some(Region::of(&copy.from, copy.extent)),
                to: Region::of(&copy.to, copy.extent),
                is_batched: copy.is_batched,
                reads_at_once: copy.reads_at_once,
            },
            Command::Memset(fill) => Self::Transfer {
                from: None,
                to: Region::of(&fill.to, fill.extent),
                is_batched: false,
                reads_at_once: false,
            },
            Command::Kernel(_) => {
                let launch = kernels.launch(call.launched, call.kernel_arguments, threads(call));
                launch.map_or(Self::Unjudged, |launch| Self::Kernel(launch.into()))
            }
            Command::HostFunction => Self::HostFunction,
            Command::Record { event, .. } => Self::Record(event.word()),
            Command::Wait { event, .. } => Self::Wait(event.word()),
            Command::Allocate(into, size, _) => Self::Allocate {
                address: into.result(),
                size: size.word(),
            },
            Command::Free(address) => Self::Free(address.word()),
            Command::WriteValue(..) => Self::WriteValue,
            Command::WaitValue(..) => Self::WaitValue,
            Command::LaunchGraph(exec) => Self::LaunchGraph(exec.word()),
            Command::Child { .. } => return None,
            Command::Prefetch(..) | Command::Attach(..) | Command::UploadGraph(_) => Self::Empty,
            _ => Self::Unjudged,
        })
    }
}

/// How many threads a launch has.
fn threads(call: &Call) -> u64 {
    const DIMENSIONS: &str = "gridDimX gridDimY gridDimZ blockDimX blockDimY blockDimZ";
    let arguments = call.arguments().unwrap_or_default();
    let parameters = call.recorded.entry.map_or(&[][..], |it| it.parameters);
    let dimension = |wanted: &str| {
        let mut named = parameters.iter().zip(&arguments);
        named.find_map(|(&(name, _), &argument)| match name {
            "config" | "nodeParams" => argument.field("kernel").unwrap_or(argument).field(wanted),
            _ => (name == wanted).then_some(argument),
        })
    };
    let sizes = DIMENSIONS.split(' ').filter_map(dimension);
    sizes.fold(1, |product, size| product.saturating_mul(size.word()))
}
