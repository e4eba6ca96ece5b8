//! Facts of the machine.

use std::fs;
use std::path::{Path, PathBuf};

use crate::os::paths::entries;

pub fn page_size() -> u64 {
    rustix::param::page_size() as u64
}

/// The size of the address space. The kernel puts the auxiliary vector's data at its very top.
pub fn address_space() -> u64 {
    (rustix::param::linux_execfn().as_ptr() as u64).next_power_of_two()
}

/// How much of the address space is mapped or reserved.
pub fn address_space_used() -> Option<u64> {
    let sizes = fs::read_to_string("/proc/self/statm").ok()?;
    let pages: u64 = sizes.split(' ').next()?.parse().ok()?;
    Some(pages * page_size())
}

/// Whether this Linux runs under Windows.
pub fn is_wsl() -> bool {
    let release = fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
    release.to_lowercase().contains("microsoft")
}

/// Where an NVIDIA GPU is plugged in, whether or not it has a driver.
pub fn nvidia_gpu_on_bus() -> Option<String> {
    let address = nvidia_gpu_among(Path::new("/sys/bus/pci/devices"))?;
    Some(format!("PCI address {address}"))
}

/// The address of an NVIDIA GPU among `devices`. NVIDIA's bridges and sound cards do not count.
fn nvidia_gpu_among(devices: &Path) -> Option<String> {
    let starts =
        |file: PathBuf, prefix| fs::read_to_string(file).is_ok_and(|text| text.starts_with(prefix));
    let is_gpu = |device: &PathBuf| {
        starts(device.join("vendor"), "0x10de") && starts(device.join("class"), "0x03")
    };
    let gpu = entries(devices).into_iter().find(is_gpu)?;
    Some(gpu.file_name()?.to_string_lossy().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_nvidia_display_controller_is_a_gpu() {
        let bus = tempfile::tempdir().unwrap();
        let plug = |address: &str, vendor: &str, class: &str| {
            let device = bus.path().join(address);
            fs::create_dir(&device).unwrap();
            fs::write(device.join("vendor"), format!("{vendor}\n")).unwrap();
            fs::write(device.join("class"), format!("{class}\n")).unwrap();
        };
        plug("0000:00:01.0", "0x10de", "0x060400");
        plug("0000:00:02.0", "0x8086", "0x030000");
        assert_eq!(nvidia_gpu_among(bus.path()), None);
        plug("0000:3b:00.0", "0x10de", "0x030200");
        assert_eq!(
            nvidia_gpu_among(bus.path()).as_deref(),
            Some("0000:3b:00.0")
        );
    }

    #[test]
    fn the_address_space_holds_the_stack_and_all_that_is_used() {
        let local = 0;
        assert!((&raw const local as u64) < address_space());
        assert!((1..address_space()).contains(&address_space_used().unwrap()));
    }
}
