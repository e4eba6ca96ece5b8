//! Compiles a spec's own kernels, and says what is wrong with one. It needs no driver.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ffi::{CStr, CString};
use std::sync::Arc;

use regex::Regex;

use super::module::terminated;
use super::nvrtc::{Compiled, Nvrtc};
use super::ptx::{self, Entry};
use super::symbols;
use crate::cuda::loading::Search;
use crate::exec::Refusal;
use crate::plan::{Argument, Facts, Instance, Kernel, KernelId, Launch, Step, Work};
use crate::spec::words::KernelLanguage;
use crate::spec::{Diagnostic, Span};

pub struct Compiler {
    driver_version: u32,
    pub compute_capability: u32,
    /// NVRTC is looked for when the first kernel needs it.
    nvrtc: OnceCell<Result<Nvrtc, Refusal>>,
    /// The newest version of NVRTC that may be used.
    newest: u32,
    binaries: HashMap<Arc<Kernel>, Result<Binary, Refusal>>,
    /// A compiler whose NVRTC is no newer than the driver, made when one is needed.
    older: Option<Box<Compiler>>,
}

/// A kernel that the driver can load.
pub struct Binary {
    pub ptx: String,
    /// The cubin is empty unless NVRTC compiled the kernel, and knows the GPU.
    pub cubin: Vec<u8>,
    /// NVRTC is newer than the driver, which may then refuse the PTX.
    pub is_too_new: bool,
    pub entry: Entry,
    /// The module has `__device__` or `__constant__` variables.
    pub has_variables: bool,
    uses_dynamic_memory: bool,
}

impl Binary {
    /// The cubin, or else the PTX and a zero byte.
    pub fn loadable(&self) -> Vec<u8> {
        match self.cubin.is_empty() {
            true => terminated(&self.ptx),
            false => self.cubin.clone(),
        }
    }
}

impl Compiler {
    pub fn new(facts: &Facts) -> Self {
        Self::up_to(u32::MAX, facts.driver_version, facts.compute_capability)
    }

    fn up_to(newest: u32, driver_version: u32, compute_capability: u32) -> Self {
        Self {
            driver_version,
            compute_capability,
            nvrtc: OnceCell::new(),
            newest,
            binaries: HashMap::new(),
            older: None,
        }
    }

    /// As [`Self::binary`], for code that the driver may compile or link. The driver loads a newer
    /// NVRTC's cubins, but may refuse to compile or link its code. An older NVRTC is then preferred.
    pub fn binary_for_the_driver(
        &mut self,
        instance: &Instance,
        id: KernelId,
    ) -> Result<&Binary, Refusal> {
        if !self.binary(instance, id)?.is_too_new {
            return self.binary(instance, id);
        }
        let (driver, gpu) = (self.driver_version, self.compute_capability);
        let older = || Box::new(Self::up_to(driver, driver, gpu));
        let older = self.older.get_or_insert_with(older);
        let newer = self.binaries[&instance.kernels[id.0]].as_ref();
        older.binary(instance, id).or(newer.map_err(Refusal::clone))
    }

    /// Compiles a kernel once, and checks the arguments of each of its launches.
    pub fn binary(&mut self, instance: &Instance, id: KernelId) -> Result<&Binary, Refusal> {
        let kernel = &instance.kernels[id.0];
        if !self.binaries.contains_key(kernel) {
            self.binaries.insert(kernel.clone(), self.build(kernel));
        }
        let binary = self.binaries[kernel].as_ref().map_err(Refusal::clone)?;
        for (work, origin) in instance.steps.iter().flat_map(Step::all_work) {
            if let Work::Kernel(Launch::Own {
                kernel: launched,
                args,
                options,
                ..
            }) = work
                && *launched == id
            {
                binary.entry.check_arguments(kernel, args, origin.span)?;
                if options.shared.is_none() && binary.uses_dynamic_memory {
                    let message = format!(
                        "kernel `{}` uses dynamic shared memory, and gets none",
                        kernel.name
                    );
                    let problem = Diagnostic::new(origin.span, message)
                        .help("give the launch `shared: SIZE`");
                    return Err(Refusal::Spec(problem.into()));
                }
            }
        }
        for symbol in instance.symbols.iter().filter(|it| it.kernel == id) {
            symbols::declaration(binary, symbol)?;
        }
        Ok(binary)
    }

    fn build(&self, kernel: &Kernel) -> Result<Binary, Refusal> {
        let source = CString::new(kernel.code.as_str())
            .map_err(|_| does_not_compile(kernel, "it holds a zero byte"))?;
        let Compiled { ptx, cubin } = match kernel.language {
            KernelLanguage::Ptx => Compiled {
                ptx: kernel.code.clone(),
                cubin: vec![],
            },
            KernelLanguage::Cuda => self.compile(kernel, &source)?,
        };
        let entry = find_entry(kernel, &ptx)?;
        Ok(Binary {
            uses_dynamic_memory: ptx::uses_dynamic_memory(&ptx, &entry.name),
            entry,
            has_variables: ptx::has_variables(&ptx),
            is_too_new: kernel.language == KernelLanguage::Cuda
                && matches!(self.nvrtc.get(), Some(Ok(it)) if it.version > self.driver_version),
            ptx,
            cubin,
        })
    }

    fn compile(&self, kernel: &Kernel, source: &CStr) -> Result<Compiled, Refusal> {
        let (driver, gpu) = (self.driver_version, self.compute_capability);
        let load = || Nvrtc::load_up_to(self.newest, &Search::of_this_process(), driver, gpu);
        let nvrtc = self.nvrtc.get_or_init(load).as_ref();
        let nvrtc = nvrtc.map_err(Refusal::clone)?;
        let Some(compiled) = nvrtc.compile(source) else {
            let problem = format!(
                "{} does not work: install NVRTC again",
                nvrtc.file.display()
            );
            return Err(Refusal::Missing(problem));
        };
        compiled.map_err(|log| does_not_compile(kernel, &log))
    }
}

impl Entry {
    fn check_arguments(
        &self,
        kernel: &Kernel,
        args: &[Argument],
        launch: Span,
    ) -> Result<(), Refusal> {
        let name = &kernel.name;
        let sizes = &self.parameter_sizes;
        let size = |argument: &Argument| match argument {
            Argument::Scalar { element, .. } => element.size(),
            _ => size_of::<u64>() as u64,
        };
        let message = if args.len() != sizes.len() {
            let plural = if sizes.len() == 1 { "" } else { "s" };
            format!(
                "kernel `{name}` takes {} argument{plural}, not {}",
                sizes.len(),
                args.len()
            )
        } else if let Some(index) =
            (0..args.len()).find(|&index| size(&args[index]) != sizes[index])
        {
            format!(
                "argument {} of kernel `{name}` takes {} bytes, not {}",
                index + 1,
                sizes[index],
                size(&args[index])
            )
        } else {
            return Ok(());
        };
        let line = kernel
            .code
            .lines()
            .position(|line| line.contains(name.as_str()))
            .unwrap_or(0);
        let diagnostic =
            Diagnostic::new(launch, message).related(line_span(kernel, line + 1), "defined here");
        Err(Refusal::Spec(Box::new(diagnostic)))
    }
}

fn find_entry(kernel: &Kernel, ptx: &str) -> Result<Entry, Refusal> {
    let name = &kernel.name;
    let (mut matching, others): (Vec<_>, Vec<_>) = ptx::entries(ptx)
        .into_iter()
        .partition(|entry| entry.name == *name || entry.plain_name() == name);
    let problem = |message: String| Diagnostic::new(line_span(kernel, 1), message);
    let diagnostic = match (matching.pop(), matching.len()) {
        (Some(entry), 0) => return Ok(entry),
        (Some(_), more) => problem(format!(
            "the source defines {} kernels named `{name}`",
            more + 1
        ))
        .help("keep one, or give the others other names"),
        (None, _) => problem(format!("the source defines no kernel named `{name}`"))
            .note("a kernel's key in `kernels` is its entry's name, outside any namespace")
            .suggest(name, others.iter().map(Entry::plain_name)),
    };
    Err(Refusal::Spec(Box::new(diagnostic)))
}

/// Points at each line that NVRTC's or the driver's log finds an error on.
pub fn does_not_compile(kernel: &Kernel, log: &str) -> Refusal {
    const MOST_SHOWN: usize = 10;
    let pattern =
        r"(?m)(?:^kernel\.cu\(([0-9]+)\): [a-z ]*|, line ([0-9]+); )(?:error|fatal)[^:]*: (.*)$";
    let pattern = Regex::new(pattern).expect("the pattern is fixed");
    let mut errors = pattern.captures_iter(log).take(MOST_SHOWN).map(|found| {
        let (_, [line, problem]) = found.extract();
        (line_span(kernel, line.parse().unwrap_or(1)), problem.trim())
    });
    let title = format!("kernel `{}` does not compile", kernel.name);
    let diagnostic = match errors.next() {
        Some((span, problem)) => {
            Diagnostic::new(span, format!("{title}: {problem}")).label(problem)
        }
        None => Diagnostic::new(line_span(kernel, 1), title).note(log.trim()),
    };
    Refusal::Spec(Box::new(
        errors.fold(diagnostic, |diagnostic, (span, problem)| {
            diagnostic.related(span, problem)
        }),
    ))
}

/// A line of the kernel, from 1. An error at the end of the input may name one past the last.
fn line_span(kernel: &Kernel, line: usize) -> Span {
    kernel
        .lines
        .get(line.saturating_sub(1))
        .or(kernel.lines.last())
        .copied()
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spec::words::ElementType;

    fn kernel() -> Kernel {
        let lines = (1..=3)
            .map(|line| Span::new(10 * line..10 * line + 5))
            .collect();
        Kernel {
            name: "scale".into(),
            language: KernelLanguage::Cuda,
            code: "\nscale\n".into(),
            lines,
        }
    }

    fn diagnostic<T>(result: Result<T, Refusal>) -> Diagnostic {
        let Err(Refusal::Spec(diagnostic)) = result else {
            panic!("not a spec error")
        };
        *diagnostic
    }

    #[test]
    fn compile_errors_point_at_their_lines_and_warnings_do_not() {
        let log = "kernel.cu(1): warning #177-D: unused\n  int a;\n\n\
            kernel.cu(2): error: identifier \"x\" is undefined\n\
            kernel.cu(9): catastrophic error: gone\n";
        let found = diagnostic::<()>(Err(does_not_compile(&kernel(), log)));
        assert_eq!(
            found.message,
            "kernel `scale` does not compile: identifier \"x\" is undefined"
        );
        assert_eq!(
            (found.span.start, found.related),
            (20, vec![(Span::new(30..35), "gone".into())])
        );

        let log = "ptxas application ptx input, line 3; error   : Unknown symbol 'x'\n\
            ptxas fatal   : aborted";
        let found = diagnostic::<()>(Err(does_not_compile(&kernel(), log)));
        assert_eq!(
            (found.span.start, found.label.as_str()),
            (30, "Unknown symbol 'x'")
        );
    }

    #[test]
    fn the_entry_must_be_there_once() {
        assert_eq!(
            find_entry(&kernel(), ".entry _Z5scalePf() .entry other()")
                .unwrap()
                .name,
            "_Z5scalePf"
        );
        assert_eq!(
            diagnostic(find_entry(&kernel(), ".entry _Z6scalesv()"))
                .help
                .unwrap(),
            "did you mean `scales`?"
        );
        let twice = diagnostic(find_entry(
            &kernel(),
            ".entry _Z5scalePf() .entry _Z5scalePd()",
        ));
        assert_eq!(twice.message, "the source defines 2 kernels named `scale`");
    }

    #[test]
    fn arguments_must_agree_in_count_and_size() {
        let entry = Entry {
            name: "scale".into(),
            parameter_sizes: vec![4],
        };
        let check = |elements: &[ElementType]| {
            let args: Vec<_> = elements
                .iter()
                .map(|&element| Argument::Scalar { element, bits: 0 })
                .collect();
            entry.check_arguments(&kernel(), &args, Span::default())
        };
        assert!(check(&[ElementType::F32]).is_ok());
        assert_eq!(
            diagnostic(check(&[])).message,
            "kernel `scale` takes 1 argument, not 0"
        );
        let wide = diagnostic(check(&[ElementType::U64]));
        assert_eq!(
            wide.message,
            "argument 1 of kernel `scale` takes 4 bytes, not 8"
        );
        assert_eq!(wide.related[0].0.start, 20);
    }
}
