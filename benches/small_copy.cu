// small_copy.yaml by hand, with no report: the pace to match. Takes the number of runs.
#include <cuda_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call)                                                     \
  if (cudaError_t error = (call)) {                                     \
    std::fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(error));   \
    std::exit(1);                                                       \
  }

constexpr size_t kWidth = 256, kRows = 4, kSize = kWidth * kRows;

static bool round_trip(uint64_t seed) {
  std::vector<uint64_t> sent(kSize / 8), got(kSize / 8);
  for (uint64_t& word : sent) word = seed = seed * 6364136223846793005ull + 1442695040888963407ull;

  void* linear;
  cudaArray_t array;
  cudaStream_t stream;
  cudaChannelFormatDesc bytes = cudaCreateChannelDesc<unsigned char>();
  CHECK(cudaMalloc(&linear, kSize));
  CHECK(cudaMallocArray(&array, &bytes, kWidth, kRows));
  CHECK(cudaStreamCreate(&stream));

  CHECK(cudaMemcpy(linear, sent.data(), kSize, cudaMemcpyHostToDevice));
  CHECK(cudaStreamSynchronize(0));
  cudaMemcpy3DPeerParms copy = {};
  copy.srcPtr = make_cudaPitchedPtr(linear, kWidth, kWidth, kRows);
  copy.dstArray = array;
  copy.extent = make_cudaExtent(kWidth, kRows, 1);
  CHECK(cudaMemcpy3DPeerAsync(&copy, stream));
  CHECK(cudaStreamSynchronize(stream));
  CHECK(cudaMemcpy2DFromArray(got.data(), kWidth, array, 0, 0, kWidth, kRows, cudaMemcpyDeviceToHost));

  CHECK(cudaStreamDestroy(stream));
  CHECK(cudaFreeArray(array));
  CHECK(cudaFree(linear));
  return got == sent;
}

int main(int argc, char** argv) {
  // One live block and one live array spare every later allocation the allocator's slow path.
  void* kept;
  cudaArray_t kept_array;
  cudaChannelFormatDesc bytes = cudaCreateChannelDesc<unsigned char>();
  CHECK(cudaMalloc(&kept, kSize));
  CHECK(cudaMallocArray(&kept_array, &bytes, kWidth, kRows));
  for (int run = 0, runs = argc > 1 ? std::atoi(argv[1]) : 1; run < runs; run++) {
    if (!round_trip(run)) {
      std::fprintf(stderr, "run %d: the bytes differ\n", run);
      return 1;
    }
  }
}
