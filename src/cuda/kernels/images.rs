//! The images, files and symbols that an instance's calls are given.

use std::collections::BTreeSet;
use std::io::Write;

use tempfile::NamedTempFile;

use super::compiler::Compiler;
use super::fatbin::fatbin;
use super::module::terminated;
use super::symbols::register;
use crate::calls::Value::{Address, Out};
use crate::calls::{LoweredInstance, Slot, Value, values};
use crate::catalogue::names::*;
use crate::cuda::executor::{Block, Executor, Slots, Status};
use crate::cuda::harness::Harness;
use crate::exec::Refusal;
use crate::plan::{Image, ImagePart, Instance, KernelId};
use crate::spec::steps::call::ImageForm;
use crate::spec::words::{ElementType, Keyword};

/// Keeps what the slots of an instance's images point to.
#[derive(Default)]
pub struct Images {
    blocks: Vec<Block>,
    files: Vec<NamedTempFile>,
}

impl Images {
    /// A `bare` case has no harness.
    pub fn new(
        compiler: &mut Compiler,
        harness: Option<&Harness>,
        instance: &Instance,
        lowered: &LoweredInstance,
        slots: &mut Slots,
    ) -> Result<Self, Refusal> {
        let mut images = Self::default();
        let builds = lowered.calls_any(&[cuLinkAddData, cuLinkAddFile])
            || instance.env.iter().any(|(name, _)| name.contains("JIT"));
        for (index, image) in instance.images.iter().enumerate() {
            let (bytes, extension) = match *image {
                Image::File {
                    ref name,
                    ref bytes,
                } => {
                    let extension = std::path::Path::new(&**name).extension();
                    (
                        bytes.to_vec(),
                        extension.and_then(|it| it.to_str()).unwrap_or("bin"),
                    )
                }
                Image::Kernel(id, form) => {
                    let bytes = in_form(compiler, harness, instance, id, form, builds)?;
                    (bytes, form.word())
                }
            };
            slots.set(Slot::Image(index, ImagePart::Size), bytes.len() as u64);
            slots.set(Slot::Image(index, ImagePart::Bytes), images.keep(&bytes));
            if lowered.files.contains(&index) {
                let is_ptx = matches!(image, Image::Kernel(_, ImageForm::Ptx));
                let path = images.write(&bytes[..bytes.len() - usize::from(is_ptx)], extension);
                let no_file =
                    |error| Refusal::Inconclusive(format!("cannot make a temporary file: {error}"));
                slots.set(Slot::Image(index, ImagePart::Path), path.map_err(no_file)?);
            }
        }
        let with_symbols = BTreeSet::from_iter(instance.symbols.iter().map(|it| it.kernel));
        for id in with_symbols {
            let harness = harness.expect("planning gives a bare case no symbols");
            let binary = compiler.binary(instance, id)?;
            register(&harness.installation, instance, id, binary, slots)?;
        }
        Ok(images)
    }

    fn keep(&mut self, bytes: &[u8]) -> u64 {
        let mut block = Block::terminated(bytes);
        let address = block.address();
        self.blocks.push(block);
        address
    }

    /// Gives the address of the file's path.
    fn write(&mut self, bytes: &[u8], extension: &str) -> std::io::Result<u64> {
        let mut file = NamedTempFile::with_suffix(format!(".{extension}"))?;
        file.write_all(bytes)?;
        let path = self.keep(file.path().as_os_str().as_encoded_bytes());
        self.files.push(file);
        Ok(path)
    }

    pub fn remove_files(&mut self) {
        self.files.clear();
    }
}

/// One of the spec's kernels as an image. The driver `builds` if it may compile or link that.
fn in_form(
    compiler: &mut Compiler,
    harness: Option<&Harness>,
    instance: &Instance,
    id: KernelId,
    form: ImageForm,
    builds: bool,
) -> Result<Vec<u8>, Refusal> {
    let architecture = compiler.compute_capability;
    let code = compiler.binary_for_the_driver(instance, id)?;
    let why = match (form, harness) {
        _ if code.is_too_new && (form == ImageForm::Ptx || code.cubin.is_empty() || builds) => {
            "needs an NVRTC that is no newer than the driver"
        }
        (ImageForm::Ptx, _) => return Ok(terminated(&code.ptx)),
        (ImageForm::Fatbin, _) => return Ok(fatbin(&code.cubin, architecture, &code.ptx)),
        (ImageForm::Cubin, _) if !code.cubin.is_empty() => return Ok(code.cubin.clone()),
        (ImageForm::Cubin, Some(harness)) => return Ok(link(&harness.driver, &code.ptx)?),
        (ImageForm::Cubin, None) => "needs the driver's linker, which `bare` leaves unstarted",
    };
    let name = &instance.kernels[id.0].name;
    let reason = format!("the {form} of kernel `{name}` {why}");
    Err(Refusal::Unsupported(reason))
}

/// Makes a cubin of PTX, for the current context's GPU.
fn link(driver: &Executor, ptx: &str) -> Status<Vec<u8>> {
    let [cubin, size] = ["cubin", "size"].map(|name| Slot::Local(name, ElementType::U64));
    let null = || Value::NULL;
    // SAFETY: no options are given, the text has the size given, and the linker owns the cubin until
    // it is destroyed.
    unsafe {
        let linker = Address(driver.call(cuLinkCreate, values![0, null(), null(), Executor::OUT])?);
        let (text, length) = (Value::Text(ptx.into()), ptx.len() + 1);
        let input = values![
            linker.clone(),
            CU_JIT_INPUT_PTX,
            text,
            length,
            null(),
            0,
            null(),
            null()
        ];
        let made = driver.call(cuLinkAddData, input).and_then(|_| {
            let made = driver
                .call_for_slots(cuLinkComplete, vec![linker.clone(), Out(cubin), Out(size)])?;
            Ok(match made.get(cubin) as *const u8 {
                start if start.is_null() => vec![],
                start => std::slice::from_raw_parts(start, made.get(size) as usize).to_vec(),
            })
        });
        driver.call(cuLinkDestroy, vec![linker]).and(made)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::plan::{Facts, Filter, Suite};
    use crate::spec::Source;

    #[test]
    #[ignore = "needs NVRTC 12 and 13"]
    fn a_driver_gets_no_ptx_of_a_newer_nvrtc() {
        let ptx = |driver_version| {
            let text = "{kernels: {k: {cuda: '__global__ void k() {}'}}, matrix: {api: [driver], cuda: [12]},
                cases: [{name: a, steps: [call: {function: cuModuleLoadData, args: [{save: m}, {image: k}]}]}]}";
            let suite = Suite::from_sources([Arc::new(Source::new("t.yaml", "t", text))]);
            let facts = Facts {
                driver_version,
                ..Facts::nominal()
            };
            let point = suite.select(&Filter::default()).unwrap()[0];
            let instance = suite.plan(point, &facts).unwrap().instance;
            let mut images = Images::new(
                &mut Compiler::new(&facts),
                None,
                &instance,
                &LoweredInstance::new(&instance),
                &mut Slots::default(),
            )?;
            Ok(super::super::ptx::header(&String::from_utf8_lossy(
                images.blocks[0].bytes(),
            )))
        };
        // PTX 9.0 is that of CUDA 13.0.
        let [major, minor, _] = ptx(13000).unwrap();
        assert!((major, minor) <= (9, 0) && major > 0);
        assert!(matches!(ptx(12000), Err(Refusal::Unsupported(_))));
    }
}
