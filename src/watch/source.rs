//! A call's stack, and the line of the user's own code in it.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::rc::Rc;

use addr2line::Loader;

/// Parts of the paths of code that is installed or generated, and so is not the user's.
const NOT_OWN: [&str; 8] = [
    "/site-packages/",
    "/dist-packages/",
    "/lib/python3",
    "/torchinductor_",
    "/usr/include/",
    "/targets/",
    "/tmpxft_",
    ".stub.c",
];
/// How the names of NVIDIA's libraries start, but for the driver's and the runtime's.
const NVIDIA_LIBRARIES: [&str; 12] = [
    "libcublas",
    "libcudnn",
    "libcufft",
    "libcufile",
    "libcupti",
    "libcurand",
    "libcusolver",
    "libcusparse",
    "libcutensor",
    "libnccl",
    "libnvjpeg",
    "libnvshmem",
];

pub enum Frame {
    /// The file, the function and the line.
    Python(String, String, u32),
    Native {
        file: String,
        offset: u64,
    },
}

/// Frames, the innermost first.
#[derive(Default)]
pub struct Stack {
    frames: Vec<Frame>,
    lines: OnceCell<Rc<[Line]>>,
}

/// A place in the source or, with no debug information, in a binary.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Line {
    pub file: String,
    /// 0 in a binary.
    pub number: u32,
    pub offset: u64,
    /// As the linker names it, for native code.
    pub function: String,
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether a file is the shim, the driver or the runtime.
fn is_cuda(file: &str) -> bool {
    ["libcuda.so", "libcudart.so"]
        .iter()
        .any(|name| file_name(file).starts_with(name))
}

impl Line {
    fn new(file: &str, number: u32, offset: u64, function: &str) -> Self {
        // A path in the working directory is relative, so that it is the same in every checkout.
        let (path, here) = (Path::new(file), std::env::current_dir().unwrap_or_default());
        let relative = path.strip_prefix(here).or(path.strip_prefix("."));
        Self {
            file: relative.unwrap_or(path).to_string_lossy().into(),
            number,
            offset,
            function: function.into(),
        }
    }
}

impl Stack {
    pub fn new(frames: Vec<Frame>) -> Self {
        let lines = OnceCell::new();
        Self { frames, lines }
    }

    pub fn is_python(&self) -> bool {
        matches!(self.frames.first(), Some(Frame::Python(..)))
    }

    fn binaries(&self) -> impl Iterator<Item = &str> {
        self.frames.iter().filter_map(|frame| match frame {
            Frame::Native { file, .. } => Some(file.as_str()),
            Frame::Python(..) => None,
        })
    }

    pub fn passes_through(&self, library: &Path) -> bool {
        self.binaries().any(|file| library == file)
    }

    /// Whether the innermost caller of CUDA is a library such as cuDNN.
    pub fn is_from_nvidia_library(&self) -> bool {
        let caller = self.binaries().find(|file| !is_cuda(file));
        caller.is_some_and(|file| {
            NVIDIA_LIBRARIES
                .iter()
                .any(|it| file_name(file).starts_with(it))
        })
    }
}

/// Reads debug information, each binary's once.
#[derive(Default)]
pub struct Symbols(HashMap<String, Option<Loader>>);

impl Symbols {
    /// The stack's lines, with inlined functions and without CUDA's own frames.
    pub fn lines(&mut self, stack: &Stack) -> Rc<[Line]> {
        let resolve = || {
            let mut lines =
                Vec::from_iter(stack.frames.iter().flat_map(|frame| self.resolve(frame)));
            // nvcc launches through a stub, and through a function that has the kernel's own line.
            if let Some(stub) = lines
                .iter()
                .rposition(|it| it.function.contains("__device_stub"))
            {
                lines.drain(..lines.len().min(stub + 2));
            }
            lines.into()
        };
        stack.lines.get_or_init(resolve).clone()
    }

    fn resolve(&mut self, frame: &Frame) -> Vec<Line> {
        let (file, offset) = match frame {
            Frame::Python(file, function, line) => {
                return vec![Line::new(file, *line, 0, function)];
            }
            Frame::Native { file, .. } if is_cuda(file) => return vec![],
            Frame::Native { file, offset } => (file, *offset),
        };
        let loader = self.0.entry(file.clone());
        let loader = loader.or_insert_with(|| Loader::new(file).ok()).as_ref();
        let mut lines = vec![];
        let mut frames = loader.and_then(|it| it.find_frames(offset).ok());
        while let Some(frame) = frames.as_mut().and_then(|it| it.next().ok()?) {
            let function = frame.function.as_ref().and_then(|it| it.raw_name().ok());
            if let Some((file, number)) = frame.location.and_then(|it| it.file.zip(it.line)) {
                lines.push(Line::new(file, number, 0, &function.unwrap_or_default()));
            }
        }
        if lines.is_empty() {
            let function = loader.and_then(|it| it.find_symbol(offset));
            lines.push(Line::new(file, 0, offset, function.unwrap_or_default()));
        }
        lines
    }
}

/// A stack's lines from the user's own to the innermost.
pub fn inwards(lines: &[Line]) -> impl DoubleEndedIterator<Item = &Line> {
    lines.iter().take(own(lines) + 1).rev()
}

/// The index of the innermost line of the user's own source. With none, it is that of the innermost
/// line that is neither the toolkit's nor the C library's.
pub fn own(lines: &[Line]) -> usize {
    let is_own = |line: &Line| {
        let path = format!("/{}", line.file);
        line.number > 0
            && !line.file.starts_with('<')
            && !NOT_OWN.iter().any(|it| path.contains(it))
            && !is_toolkits(line)
    };
    let is_programs =
        |line: &Line| !is_toolkits(line) && !file_name(&line.file).starts_with("libc.so");
    let found = lines.iter().position(is_own);
    found.or(lines.iter().position(is_programs)).unwrap_or(0)
}

/// Whether a line is in a static runtime, in its headers, or in the C library's sources.
fn is_toolkits(line: &Line) -> bool {
    ["libcudart_static", "__cudart", "cuda"]
        .iter()
        .any(|it| line.number == 0 && line.function.starts_with(it))
        || matches!(
            file_name(&line.file),
            "cuda_runtime.h" | "device_functions.h"
        )
        || line.file.contains("sysdeps/")
}

/// The test that pytest is running on this stack.
pub fn test(lines: &[Line]) -> Option<&Line> {
    let is_test = |line: &&Line| line.function.starts_with("test") && line.file.ends_with(".py");
    let inside_pytest = lines
        .iter()
        .position(|line| line.file.contains("/_pytest/"));
    let outermost = lines[..inside_pytest.unwrap_or(lines.len())]
        .iter()
        .rfind(is_test);
    // A deep stack is cut short before it reaches pytest's own frames.
    outermost.filter(|line| inside_pytest.is_some() || file_name(&line.file).contains("test"))
}

/// A C++ or Rust name as its source has it.
pub fn demangled(name: &str) -> String {
    addr2line::demangle_auto(name.into(), None).into()
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.number {
            _ if self.file.is_empty() => f.write_str("an unknown place"),
            0 => write!(f, "{}+{:#x}", self.file, self.offset),
            number => write!(f, "{}:{number}", self.file),
        }
    }
}
