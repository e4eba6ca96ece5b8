//! Kernels and host functions.

use super::builder::Builder;
use crate::calls::action::Action;
use crate::calls::value::Value::Element;
use crate::calls::value::{BuiltIn, KernelRef, Slot, Value, values};
use crate::catalogue::Constant;
use crate::catalogue::names::*;
use crate::plan::{Argument, Data, HoldId, Launch, LaunchOptions, Region};
use crate::spec::words::ElementType::{U32, U64};

/// A kernel with its shape and its arguments.
pub struct Invocation {
    kernel: Slot,
    grid: [u32; 3],
    block: [u32; 3],
    arguments: Value,
    options: LaunchOptions,
}

impl Invocation {
    /// A built-in kernel strides over this many words.
    fn built_in(kernel: BuiltIn, words: u64, arguments: Vec<Value>) -> Self {
        const THREADS: u64 = 256;
        const MOST_BLOCKS: u64 = 1024;
        Self {
            kernel: Slot::Kernel(KernelRef::BuiltIn(kernel)),
            grid: [words.div_ceil(THREADS).clamp(1, MOST_BLOCKS) as u32, 1, 1],
            block: [words.clamp(1, THREADS) as u32, 1, 1],
            arguments: Value::Arguments(arguments),
            options: LaunchOptions::default(),
        }
    }

    pub fn delay(nanoseconds: u64) -> Self {
        // The GPU's timer may tick only once a microsecond, and a delay must never be short.
        const TWO_TICKS: u64 = 2048;
        let time = Element(U64, nanoseconds.saturating_add(TWO_TICKS));
        Self::built_in(BuiltIn::Delay, 1, vec![time])
    }

    pub fn hold(hold: HoldId) -> Self {
        let arguments = values![Slot::HoldFlag(hold), Slot::GaveUpFlag, Slot::HoldLimit];
        Self::built_in(BuiltIn::Hold, 1, arguments)
    }

    pub fn launch(self, b: &mut Builder, stream: Value) {
        if let Some(cluster) = self.options.cluster {
            return self.launch_in_clusters(b, cluster, stream);
        }
        let (shared, is_cooperative) = (self.shared(), self.options.cooperative);
        if b.is_runtime() {
            let function = if is_cooperative {
                cudaLaunchCooperativeKernel
            } else {
                cudaLaunchKernel
            };
            let [grid, block] = [self.grid, self.block].map(dim3);
            return b.call(
                function,
                values![self.kernel, grid, block, self.arguments, shared, stream],
            );
        }
        let mut all = values![self.kernel];
        all.extend(self.grid.into_iter().chain(self.block).map(Value::from));
        all.extend([shared, stream, self.arguments]);
        all.extend((!is_cooperative).then_some(Value::NULL));
        b.call(
            if is_cooperative {
                cuLaunchCooperativeKernel
            } else {
                cuLaunchKernel
            },
            all,
        );
    }

    fn launch_in_clusters(self, b: &mut Builder, cluster: [u32; 3], stream: Value) {
        let attribute = |id: Constant, value| {
            Value::Struct(vec![("id", id.into()), (b.pick("val", "value"), value)])
        };
        let id = b.pick(
            cudaLaunchAttributeClusterDimension,
            CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
        );
        let mut attributes = vec![attribute(id, values!["clusterDim": dim3(cluster)])];
        if self.options.cooperative {
            let id = b.pick(
                cudaLaunchAttributeCooperative,
                CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
            );
            attributes.push(attribute(id, values!["cooperative": 1]));
        }
        let mut config = self.shape(b);
        config.add_field(b.pick("dynamicSmemBytes", "sharedMemBytes"), self.shared());
        config.add_field(b.pick("stream", "hStream"), stream);
        config.add_field("numAttrs", attributes.len());
        config.add_field("attrs", Value::Array(attributes));
        let mut arguments = values![config, self.kernel, self.arguments];
        arguments.extend(b.pick(None, Some(Value::NULL)));
        b.either(cudaLaunchKernelExC, cuLaunchKernelEx, arguments);
    }

    pub fn node_parameters(self, b: &Builder) -> Value {
        let Value::Struct(shape) = self.shape(b) else {
            unreachable!("a shape is a struct");
        };
        let last = vec![
            ("sharedMemBytes", self.shared()),
            ("kernelParams", self.arguments),
        ];
        Value::Struct([vec![("func", self.kernel.into())], shape, last].concat())
    }

    fn shared(&self) -> Value {
        self.options.shared.unwrap_or(0).into()
    }

    /// The fields that a node's parameters and a launch's configuration have in common.
    fn shape(&self, b: &Builder) -> Value {
        let Self { grid, block, .. } = *self;
        if b.is_runtime() {
            return values!["gridDim": dim3(grid), "blockDim": dim3(block)];
        }
        values![
            "gridDimX": grid[0], "gridDimY": grid[1], "gridDimZ": grid[2],
            "blockDimX": block[0], "blockDimY": block[1], "blockDimZ": block[2],
        ]
    }
}

fn dim3([x, y, z]: [u32; 3]) -> Value {
    values!["x": x, "y": y, "z": z]
}

pub fn invocation(b: &mut Builder, launch: &Launch) -> Invocation {
    let word = |value: u32| Element(U32, value.into());
    match *launch {
        Launch::Fill { buffer, value } | Launch::Add { buffer, value } => {
            let is_fill = matches!(launch, Launch::Fill { .. });
            let words = buffer.size / 4;
            let arguments = vec![b.device_address(buffer), Element(U64, words), word(value)];
            Invocation::built_in(
                if is_fill { BuiltIn::Fill } else { BuiltIn::Add },
                words,
                arguments,
            )
        }
        Launch::Copy { from, to } => {
            let words = from.size / 4;
            let arguments = vec![
                b.device_address(from),
                b.device_address(to),
                Element(U64, words),
            ];
            Invocation::built_in(BuiltIn::Copy, words, arguments)
        }
        Launch::SetCondition { condition, value } => {
            Invocation::built_in(BuiltIn::SetCondition, 1, values![condition, word(value)])
        }
        Launch::CountDown { condition, counter } => {
            let arguments = values![condition, b.device_address(counter)];
            Invocation::built_in(BuiltIn::CountDown, 1, arguments)
        }
        Launch::Own {
            kernel,
            grid,
            block,
            ref args,
            options,
        } => {
            let arguments =
                Value::Arguments(args.iter().map(|&each| argument_value(b, each)).collect());
            Invocation {
                kernel: Slot::Kernel(KernelRef::Own(kernel)),
                grid,
                block,
                arguments,
                options,
            }
        }
    }
}

fn argument_value(b: &mut Builder, argument: Argument) -> Value {
    match argument {
        Argument::In(region) | Argument::Out(region) | Argument::InOut(region) => {
            b.device_address(region)
        }
        Argument::Scalar { element, bits } => Element(element, bits),
    }
}

pub fn callback(b: &mut Builder, to: Region, data: &Data, stream: Value) {
    b.act(Action::PrepareHostWrite(to, data.clone()));
    let arguments = values![stream, Slot::HostFunction, Slot::HostWrite];
    b.either(cudaLaunchHostFunc, cuLaunchHostFunc, arguments);
}

pub fn host_node_parameters(b: &mut Builder, to: Region, data: &Data) -> Value {
    b.act(Action::PrepareHostWrite(to, data.clone()));
    values!["fn": Slot::HostFunction, "userData": Slot::HostWrite]
}
