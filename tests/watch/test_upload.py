"""A test with two races, for `cuspec watch`. It has none if the variable FIXED is set."""

import ctypes
import faulthandler
import os

cuda = ctypes.CDLL("libcuda.so.1")
SIZE = ctypes.c_size_t(1 << 18)


def make(function: str, *arguments: object) -> ctypes.c_uint64:
    made = ctypes.c_uint64()
    assert cuda[function](ctypes.byref(made), *arguments) == 0
    return made


def test_upload() -> None:
    faulthandler.enable()
    assert cuda.cuInit(0) == 0
    assert cuda.cuCtxSetCurrent(make("cuDevicePrimaryCtxRetain", 0)) == 0
    device, stream = make("cuMemAlloc_v2", SIZE), make("cuStreamCreate", 0)
    pinned, sent = make("cuMemHostAlloc", SIZE, 0), b"\x07" * SIZE.value
    assert cuda.cuMemcpyHtoD_v2_ptds(device, sent, SIZE) == 0  # upload: earlier
    if "FIXED" in os.environ:
        assert cuda.cuStreamSynchronize_ptsz(None) == 0
    assert cuda.cuMemcpyDtoHAsync_v2(pinned, device, SIZE, stream) == 0  # upload: later
    if "FIXED" in os.environ:
        assert cuda.cuStreamSynchronize(stream) == 0
    got = ctypes.string_at(pinned.value, SIZE.value)  # read: later
    assert got == sent


if __name__ == "__main__":
    test_upload()
