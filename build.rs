//! Compiles the shim of `cuspec watch`, which the binary carries, as it does `specs/`.

use std::env;
use std::path::Path;

const SHIM: &str = "src/watch/shim";
const SOURCES: [&str; 7] = [
    "delay", "entry", "guard", "kernel", "probe", "ring", "stack",
];

fn main() {
    println!("cargo::rerun-if-changed=specs");
    println!("cargo::rerun-if-changed={SHIM}");
    println!("cargo::rustc-check-cfg=cfg(has_watch)");
    let is = |name, value| env::var(name).is_ok_and(|actual| actual == value);
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") {
        compile_shim(env::var_os("OUT_DIR").expect("cargo sets it").as_ref());
        println!("cargo::rustc-cfg=has_watch");
    }
}

/// The shim has two paths that only a run knows. Each is compiled in as a placeholder with room to
/// spare, which `src/watch/install.rs` writes over.
fn compile_shim(out: &Path) {
    let [driver, folder] =
        ["driver", "folder"].map(|name| format!("{:_<1000}", format!("cuspec-{name}-path")));
    let link = |file: &str, soname: &str, arguments: &[String]| {
        let mut command = cc::Build::new()
            .opt_level(2)
            .debug(false)
            .get_compiler()
            .to_command();
        command.args(["-shared", "-s", "-o"]).arg(out.join(file));
        let status = command
            .arg(format!("-Wl,-soname,{soname}"))
            .args(arguments)
            .status();
        assert!(status.is_ok_and(|it| it.success()), "cannot compile {file}");
    };
    link("driver.so", &driver, &["-xc".into(), "/dev/null".into()]);

    let mut arguments = Vec::from_iter(SOURCES.map(|name| format!("{SHIM}/{name}.c")));
    arguments.extend([
        format!("-DDRIVER_PLACEHOLDER=\"{driver}\""),
        format!("-DFOLDER_PLACEHOLDER=\"{folder}\""),
        "-fvisibility=hidden".into(),
        "-Wno-missing-field-initializers".into(),
        // Host functions and the handler of faults may run after the program has closed the driver.
        "-Wl,-Bsymbolic,-z,nodelete,--no-as-needed".into(),
        out.join("driver.so").display().to_string(),
        "-ldl".into(),
        "-lpthread".into(),
    ]);
    link("shim.so", "libcuda.so.1", &arguments);
}
