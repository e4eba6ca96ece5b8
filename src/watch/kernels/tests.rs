//! Kernels with one large parameter, as PyTorch has them.

use super::*;
use crate::watch::memory::BufferKind;
use crate::watch::site::Call;

const BASE: u64 = 1 << 40;

/// Whether each address is certainly written, or certainly read, after a probe in which `changed`
/// did. All of these count from [`BASE`].
fn certain(name: &str, words: &[u64], changed: &[(u64, u64)]) -> Vec<(u64, bool)> {
    let call = Call::of_host(Rc::default());
    let mut memory = Memory::default();
    memory.add(BASE..BASE + 4096, BufferKind::Device, call, false);
    let mut arguments = Vec::from_iter(words.iter().flat_map(|it| (BASE + it).to_le_bytes()));
    arguments.resize(512, 0);
    let mut kernels = Kernels::default();
    kernels.describe(
        1,
        format!("_ZN2at6native{}{name}", name.len()),
        vec![(0, 512)],
    );
    let launch = kernels.launch(1, &arguments, 64).unwrap();
    let pointers = launch.pointers(&memory);
    pointers.learn(&Vec::from_iter(
        changed.iter().map(|(at, byte)| (BASE + at, BASE + byte)),
    ));
    let accesses = pointers.accesses().into_iter();
    accesses
        .filter(|&(.., confidence)| launch.kernel.is_certain(confidence))
        .map(|(pointer, kind, _)| (pointer.address - BASE, kind == AccessKind::Write))
        .collect()
}

#[test]
fn a_stale_pointer_between_strided_writes_is_no_write() {
    let kernel = "elementwise_kernel";
    assert_eq!(
        certain(kernel, &[0, 1028], &[(0, 2), (1028, 1034)]),
        [(0, true)]
    );
    assert_eq!(certain(kernel, &[0, 2], &[(0, 1), (2, 5)]), []);
}

#[test]
fn a_reduction_reads_the_pointer_before_its_output() {
    let (words, changed) = ([2048, 1024, 0], [(0, 2)]);
    assert_eq!(
        certain("reduce_kernel", &words, &changed),
        [(1024, false), (0, true)]
    );
    assert_eq!(certain("another_kernel", &words, &changed), [(0, true)]);
}
