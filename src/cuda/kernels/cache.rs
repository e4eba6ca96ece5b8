//! The kernels that this process has loaded.

use std::collections::{HashMap, HashSet};
use std::ffi::CStr;
use std::sync::Arc;

use super::compiler::{Compiler, does_not_compile};
use super::module::{Handles, Module, find_variable, terminated};
use crate::calls::BuiltIn::{Add, Copy, CountDown, Delay, Fill, Hold, SetCondition};
use crate::calls::{BuiltIn, KernelRef, Value, values};
use crate::catalogue::Constant;
use crate::catalogue::names::*;
use crate::cuda::executor::{Executor, Status, if_supported};
use crate::cuda::harness::Harness;
use crate::cuda::loading::RuntimeLibrary;
use crate::exec::{FailedCall, Refusal};
use crate::plan::{Facts, Instance, Kernel, KernelId};
use crate::spec::ErrorCode;
use crate::spec::units::format_version;
use crate::spec::words::{Api, Cuda, Keyword};

const MODULES: [(&str, &[BuiltIn]); 3] = [
    (include_str!("words.ptx"), &[Fill, Add, Copy]),
    (include_str!("timed.ptx"), &[Delay, Hold]),
    (include_str!("conditions.ptx"), &[SetCondition, CountDown]),
];

pub struct Kernels {
    built_in: HashMap<BuiltIn, Handles>,
    pub compiler: Compiler,
    own: HashMap<Arc<Kernel>, Module>,
    /// The kernels in `own` whose attributes an instance may have set.
    changed: HashSet<Arc<Kernel>>,
    known_to_runtime: HashSet<(Cuda, u64)>,
    /// The switch is looked for when the first instance has a delay.
    delay_switch: Option<Option<u64>>,
}

impl Kernels {
    pub fn new(facts: &Facts) -> Self {
        Self {
            built_in: HashMap::new(),
            compiler: Compiler::new(facts),
            own: HashMap::new(),
            changed: HashSet::new(),
            known_to_runtime: HashSet::new(),
            delay_switch: None,
        }
    }

    /// Loads a kernel, and checks that the instance's API can launch it.
    pub fn handles(
        &mut self,
        harness: &Harness,
        api: &Executor,
        instance: &Instance,
        kernel: KernelRef,
    ) -> Result<Handles, Refusal> {
        let handles = match kernel {
            KernelRef::BuiltIn(kernel) => self.built_in(harness, kernel)?,
            KernelRef::Own(id) => self.own(harness, instance, id)?,
        };
        if instance.api == Api::Driver {
            return Ok(handles);
        }
        let cuda = instance.cuda;
        if handles.runtime == 0 {
            let reason = "kernels on the runtime API need `cuLibraryLoadData`".into();
            return Err(Refusal::Absent {
                function: cuLibraryLoadData,
                reason,
            });
        }
        if !self.known_to_runtime.contains(&(cuda, handles.runtime)) {
            let function = cudaFuncGetAttributes;
            let arguments = vec![Value::Struct(vec![]), Value::Address(handles.runtime)];
            let version = harness.installation.facts.runtime_version(cuda);
            // SAFETY: the kernel is loaded.
            match unsafe { api.call(function, arguments) } {
                Ok(_) => self.known_to_runtime.insert((cuda, handles.runtime)),
                Err(_) if version < RuntimeLibrary::FIRST_WITH_KERNELS => {
                    let reason = format!(
                        "libcudart {} refuses kernels that the driver loads; 12.8 takes them",
                        format_version(version)
                    );
                    return Err(Refusal::Absent { function, reason });
                }
                Err(failed) => return Err(failed.into()),
            };
        }
        Ok(handles)
    }

    pub fn built_in(&mut self, harness: &Harness, kernel: BuiltIn) -> Status<Handles> {
        let is_needed = |(_, kernels): &&(_, &[BuiltIn])| kernels.contains(&kernel);
        if !self.built_in.contains_key(&kernel)
            && let Some((ptx, kernels)) = MODULES.iter().find(is_needed)
        {
            let names: Vec<_> = kernels.iter().map(|kernel| kernel.word()).collect();
            let loaded = Module::load(&harness.driver, &terminated(ptx), &names)?;
            self.built_in
                .extend(kernels.iter().copied().zip(loaded.kernels));
        }
        Ok(self.built_in[&kernel])
    }

    pub fn loaded(&self, kernel: BuiltIn) -> Option<Handles> {
        self.built_in.get(&kernel).copied()
    }

    /// The address of the word that ends the main context's delays, if the driver supports that.
    pub fn delay_switch(&mut self, harness: &Harness, delay: Handles) -> Status<Option<u64>> {
        if self.delay_switch.is_none() {
            let found = find_variable(&harness.driver, delay.driver, c"delays_are_over");
            self.delay_switch = Some(if_supported(found)?);
        }
        Ok(self.delay_switch.flatten())
    }

    /// A module is loaded anew if an earlier instance may have written its variables, or set its
    /// kernel's attributes.
    fn own(
        &mut self,
        harness: &Harness,
        instance: &Instance,
        id: KernelId,
    ) -> Result<Handles, Refusal> {
        let kernel = &instance.kernels[id.0];
        let binary = self.compiler.binary(instance, id)?;
        if (self.changed.remove(kernel) || binary.has_variables)
            && let Some(used) = self.own.remove(kernel)
        {
            self.known_to_runtime
                .retain(|&(_, it)| it != used.kernels[0].runtime);
            // SAFETY: the instance that used it has been torn down.
            unsafe { used.unload(&harness.driver) }?;
        }
        if !self.own.contains_key(kernel) {
            let bytes = binary.loadable();
            let module = Module::load(&harness.driver, &bytes, &[&binary.entry.name])
                .map_err(|failed| does_not_load(harness, kernel, &bytes, failed))?;
            self.own.insert(kernel.clone(), module);
        }
        self.changed
            .extend(instance.changes_kernels.then(|| kernel.clone()));
        Ok(self.own[kernel].kernels[0])
    }
}

/// Loads the image again, this time as a module, for the log that the driver's compiler writes.
fn does_not_load(
    harness: &Harness,
    kernel: &Kernel,
    image: &[u8],
    failed: Box<FailedCall>,
) -> Refusal {
    let is = |error: Constant| failed.returned(ErrorCode(error.value() as u32));
    if is(CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
        let name = &kernel.name;
        return Refusal::Unsupported(format!("the PTX of kernel `{name}` needs a newer driver"));
    }
    let faults_the_code = [
        CUDA_ERROR_INVALID_PTX,
        CUDA_ERROR_INVALID_IMAGE,
        CUDA_ERROR_INVALID_SOURCE,
        CUDA_ERROR_NO_BINARY_FOR_GPU,
    ];
    let Some(error) = failed
        .code()
        .filter(|_| faults_the_code.into_iter().any(is))
    else {
        return failed.into();
    };
    let mut log = vec![0; 8192];
    let options = Value::Array(values![
        CU_JIT_ERROR_LOG_BUFFER,
        CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES
    ]);
    let settings = Value::Array(values![
        Value::Address(log.as_mut_ptr() as u64),
        log.len() - 1
    ]);
    let arguments = values![
        Executor::OUT,
        Value::Address(image.as_ptr() as u64),
        2,
        options,
        settings
    ];
    // SAFETY: there is a value for each option, and the log has the size given.
    _ = unsafe { harness.driver.call(cuModuleLoadDataEx, arguments) };
    match CStr::from_bytes_until_nul(&log)
        .unwrap_or_default()
        .to_string_lossy()
        .trim()
    {
        "" => does_not_compile(kernel, &format!("the driver refuses it with `{error}`")),
        log if log.contains("SM version specified by .target is higher") => Refusal::Unsupported(
            format!("the PTX of kernel `{}` targets a newer GPU", kernel.name),
        ),
        log => does_not_compile(kernel, log),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cuda::kernels::ptx;

    #[test]
    fn the_embedded_modules_have_every_built_in_kernel() {
        let entries = MODULES.iter().flat_map(|(text, _)| ptx::entries(text));
        let listed = MODULES.iter().flat_map(|(_, kernels)| *kernels);
        assert!(
            entries
                .map(|entry| entry.name)
                .eq(listed.clone().map(|kernel| kernel.word()))
        );
        assert!(listed.eq(BuiltIn::ALL));
    }
}
