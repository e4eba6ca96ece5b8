//! Registers a kernel's module with libcudart, as the host code that nvcc writes does.
//!
//! Nothing else gives the runtime a symbol. The toolkit's `crt/host_runtime.h` declares these
//! functions, and every program that nvcc builds calls them.

use std::ffi::{CString, c_char};
use std::mem::transmute;

use super::compiler::Binary;
use super::fatbin::fatbin;
use super::ptx;
use crate::calls::Slot;
use crate::cuda::executor::{Block, Slots};
use crate::cuda::loading::Installation;
use crate::exec::Refusal;
use crate::os::library::Library;
use crate::plan::{Instance, KernelId, Symbol};
use crate::spec::Diagnostic;

type Text = *const c_char;
type Register = unsafe extern "C" fn(u64) -> usize;
type Finish = unsafe extern "C" fn(usize);
type AddVariable = unsafe extern "C" fn(usize, Text, Text, Text, i32, usize, i32, i32);
type AddKernel =
    unsafe extern "C" fn(usize, Text, Text, Text, i32, usize, usize, usize, usize, usize);

const FUNCTIONS: [&str; 5] = [
    "__cudaRegisterFatBinary",
    "__cudaRegisterVar",
    "__cudaRegisterFunction",
    "__cudaRegisterFatBinaryEnd",
    "__cudaUnregisterFatBinary",
];
/// The magic number and the version of the struct that points to a fat binary.
const WRAPPER: u64 = 1 << 32 | 0x4662_43B1;

/// A module that is unregistered when this is dropped.
pub struct Registration {
    handle: usize,
    unregister: Finish,
}

/// The size of a symbol's variable, and whether that is constant.
pub fn declaration(binary: &Binary, symbol: &Symbol) -> Result<Option<(usize, bool)>, Refusal> {
    let Some(name) = &symbol.variable else {
        return Ok(None);
    };
    ptx::variable(&binary.ptx, name).map(Some).ok_or_else(|| {
        let problem = Diagnostic::new(
            symbol.span,
            format!("the kernel's source has no variable `{name}`"),
        );
        let help =
            "declare it `__device__` or `__constant__`, and neither `static` nor in a namespace";
        Refusal::Spec(problem.help(help).into())
    })
}

impl Registration {
    /// Fills the slots of the kernel's symbols.
    pub fn new(
        installation: &Installation,
        instance: &Instance,
        kernel: KernelId,
        binary: &Binary,
        slots: &mut Slots,
    ) -> Result<Self, Refusal> {
        let mut symbols = vec![];
        for (index, symbol) in instance
            .symbols
            .iter()
            .enumerate()
            .filter(|(_, it)| it.kernel == kernel)
        {
            let name = symbol.variable.as_deref().unwrap_or(&binary.entry.name);
            symbols.push((
                index,
                CString::new(name).unwrap_or_default(),
                declaration(binary, symbol)?,
            ));
        }
        let name = format!("libcudart {}", instance.cuda);
        let file = installation.libraries.iter().find(|(it, _)| *it == name);
        let library = file.and_then(|(_, file)| Library::open(file).ok());
        let found = FUNCTIONS.map(|function| library.as_ref()?.find(function));
        let [
            Some(register),
            Some(add_variable),
            Some(add_kernel),
            Some(finish),
            Some(unregister),
        ] = found
        else {
            return Err(Refusal::Unsupported(format!(
                "{name} lacks the functions that register symbols"
            )));
        };
        let architecture = installation.facts.compute_capability;
        let mut code = Block::terminated(&fatbin(&binary.cubin, architecture, &binary.ptx));
        let mut wrapper =
            Block::terminated(&[WRAPPER, code.address(), 0].map(u64::to_le_bytes).concat());
        // SAFETY: these are the functions' signatures, the library is never closed, and all that it
        // is given is never freed.
        unsafe {
            let handle = transmute::<usize, Register>(register)(wrapper.address());
            for (index, name, declaration) in &symbols {
                let name = name.as_ptr();
                slots.set(Slot::Symbol(*index), name as u64);
                match *declaration {
                    Some((size, is_constant)) => {
                        let add = transmute::<usize, AddVariable>(add_variable);
                        add(handle, name, name, name, 0, size, is_constant.into(), 0);
                    }
                    None => transmute::<usize, AddKernel>(add_kernel)(
                        handle, name, name, name, -1, 0, 0, 0, 0, 0,
                    ),
                }
            }
            transmute::<usize, Finish>(finish)(handle);
            // A name's address serves as its symbol. libcudart 13.0 remembers one even after it is
            // unregistered, so a later instance that got the same address would see this module.
            std::mem::forget((symbols, code, wrapper));
            Ok(Self {
                handle,
                unregister: transmute::<usize, Finish>(unregister),
            })
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // SAFETY: an instance's state is dropped only once its work has ended.
        unsafe { (self.unregister)(self.handle) };
    }
}
