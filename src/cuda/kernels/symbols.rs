//! Registers a kernel's module with libcudart, as the host code that nvcc writes does.
//!
//! Nothing else gives the runtime a symbol. The toolkit's `crt/host_runtime.h` declares these
//! functions, and every program that nvcc builds calls them.
//!
//! A module is never unregistered. libcudart 13.0 would go on knowing its symbols and its kernels by
//! their addresses, and take a later instance's for them.

use std::ffi::{CString, c_char};
use std::mem::transmute;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::compiler::Binary;
use super::fatbin::fatbin;
use super::ptx::{self, Variable};
use crate::calls::Slot;
use crate::cuda::executor::{Block, Slots};
use crate::cuda::loading::Installation;
use crate::exec::Refusal;
use crate::os::library::Library;
use crate::plan::{Instance, KernelId, Symbol};
use crate::spec::Diagnostic;
use crate::spec::units::MIB;

type Text = *const c_char;
type Register = unsafe extern "C" fn(u64) -> usize;
type Finish = unsafe extern "C" fn(usize);
type AddVariable = unsafe extern "C" fn(usize, Text, Text, Text, i32, usize, i32, i32);
type AddKernel =
    unsafe extern "C" fn(usize, Text, Text, Text, i32, usize, usize, usize, usize, usize);

const FUNCTIONS: [&str; 4] = [
    "__cudaRegisterFatBinary",
    "__cudaRegisterVar",
    "__cudaRegisterFunction",
    "__cudaRegisterFatBinaryEnd",
];
/// The magic number and the version of the struct that points to a fat binary.
const WRAPPER: u64 = 1 << 32 | 0x4662_43B1;

/// How much memory the modules of one process may take, and what one takes besides its variables.
const MOST_BYTES: u64 = 256 * MIB;
const MODULE_BYTES: u64 = MIB;
static REGISTERED_BYTES: AtomicU64 = AtomicU64::new(0);

/// Whether the modules take so much memory that this process should give way to a new one.
pub fn has_too_many_symbols() -> bool {
    REGISTERED_BYTES.load(Relaxed) >= MOST_BYTES
}

/// A symbol's variable, or `None` if it stands for the kernel.
pub fn declaration<'a>(
    binary: &'a Binary,
    symbol: &Symbol,
) -> Result<Option<Variable<'a>>, Refusal> {
    let Some(name) = &symbol.variable else {
        return Ok(None);
    };
    let found = ptx::variables(&binary.ptx).find(|it| *it.name == **name);
    found.map(Some).ok_or_else(|| {
        let problem = Diagnostic::new(
            symbol.span,
            format!("the kernel's source has no variable `{name}`"),
        );
        let help =
            "declare it `__device__` or `__constant__`, and neither `static` nor in a namespace";
        Refusal::Spec(problem.help(help).into())
    })
}

/// Registers a new module of the kernel, and fills the slots of its symbols.
pub fn register(
    installation: &Installation,
    instance: &Instance,
    kernel: KernelId,
    binary: &Binary,
    slots: &mut Slots,
) -> Result<(), Refusal> {
    let mut symbols = vec![];
    let all = instance.symbols.iter().enumerate();
    for (index, symbol) in all.filter(|(_, it)| it.kernel == kernel) {
        let name = symbol.variable.as_deref().unwrap_or(&binary.entry.name);
        let name = CString::new(name).unwrap_or_default();
        symbols.push((index, name, declaration(binary, symbol)?));
    }
    let name = format!("libcudart {}", instance.cuda);
    let file = installation.libraries.iter().find(|(it, _)| *it == name);
    let library = file.and_then(|(_, file)| Library::open(file).ok());
    let found = FUNCTIONS.map(|function| library.as_ref()?.find(function));
    let [
        Some(start),
        Some(add_variable),
        Some(add_kernel),
        Some(finish),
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
    // SAFETY: these are the functions' signatures, the library is never closed, and all that it is
    // given is never freed.
    unsafe {
        let handle = transmute::<usize, Register>(start)(wrapper.address());
        for (index, name, declaration) in &symbols {
            // A name's address serves as its symbol.
            let name = name.as_ptr();
            slots.set(Slot::Symbol(*index), name as u64);
            match declaration {
                Some(it) => {
                    let add = transmute::<usize, AddVariable>(add_variable);
                    add(
                        handle,
                        name,
                        name,
                        name,
                        0,
                        it.size,
                        it.is_constant.into(),
                        0,
                    );
                }
                None => transmute::<usize, AddKernel>(add_kernel)(
                    handle, name, name, name, -1, 0, 0, 0, 0, 0,
                ),
            }
        }
        transmute::<usize, Finish>(finish)(handle);
    }
    std::mem::forget((symbols, code, wrapper));
    let variables: u64 = ptx::variables(&binary.ptx).map(|it| it.size as u64).sum();
    REGISTERED_BYTES.fetch_add(MODULE_BYTES + variables, Relaxed);
    Ok(())
}
