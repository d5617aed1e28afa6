// The kernels of benches/src/kernels.rs in CUDA, at its full sizes, as lines of `CUDA<TAB>work<TAB>rate`.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

constexpr unsigned GROUP = 256, TILE = 16;

__global__ void saxpy(unsigned size, float a, const float* __restrict__ x, float* __restrict__ y) {
    unsigned n = blockIdx.x * GROUP + threadIdx.x;
    if (n < size) y[n] += a * x[n];
}

__global__ void product(unsigned side, const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    unsigned y = threadIdx.y, x = threadIdx.x, row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (unsigned first = 0; first < side; first += TILE) {
        a_tile[y][x] = a[row * side + first + x];
        b_tile[y][x] = b[(first + y) * side + column];
        __syncthreads();
        for (unsigned k = 0; k < TILE; k++) sum += a_tile[y][k] * b_tile[k][x];
        __syncthreads();
    }
    c[row * side + column] = sum;
}

__global__ void n_body(unsigned size, const float4* __restrict__ bodies, float4* __restrict__ pulls) {
    __shared__ float4 tile[GROUP];
    unsigned i = blockIdx.x * GROUP + threadIdx.x;
    float4 own = bodies[i], sum{};
    for (unsigned first = 0; first < size; first += GROUP) {
        tile[threadIdx.x] = bodies[first + threadIdx.x];
        __syncthreads();
        for (float4 other : tile) {
            float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
            float nearness = rsqrtf(x * x + y * y + z * z + 0.01f), strength = other.w * nearness * nearness * nearness;
            sum = {sum.x + x * strength, sum.y + y * strength, sum.z + z * strength, 0};
        }
        __syncthreads();
    }
    pulls[i] = sum;
}

// Thread 0 stores the block's sum.
__device__ void store_sum(float own, float* place) {
    __shared__ float slots[GROUP];
    slots[threadIdx.x] = own;
    for (unsigned span = GROUP / 2; span > 0; span /= 2) {
        __syncthreads();
        if (threadIdx.x < span) slots[threadIdx.x] += slots[threadIdx.x + span];
    }
    if (threadIdx.x == 0) *place = slots[0];
}

template <unsigned ROWS>
__global__ void jacobi(unsigned width, const float* __restrict__ old, float* __restrict__ next, float* partials) {
    float squares = 0;
    for (unsigned row = 0; row < ROWS; row++) {
        unsigned at = (blockIdx.y * ROWS + row + 1) * width + blockIdx.x * GROUP + threadIdx.x + 1;
        float mean = 0.25f * (old[at - width] + old[at - 1] + old[at + 1] + old[at + width]), change = mean - old[at];
        next[at] = mean;
        squares += change * change;
    }
    store_sum(squares, partials + blockIdx.y * gridDim.x + blockIdx.x);
}

__global__ void total(unsigned size, const float* values, float* sums) {
    float own = 0;
    for (unsigned n = blockIdx.x * GROUP + threadIdx.x; n < size; n += gridDim.x * GROUP) own += values[n];
    store_sum(own, sums + blockIdx.x);
}

__global__ void histogram(unsigned size, const unsigned* __restrict__ words, unsigned* bins) {
    __shared__ unsigned local_bins[GROUP];
    local_bins[threadIdx.x] = 0;
    __syncthreads();
    for (unsigned n = blockIdx.x * GROUP + threadIdx.x; n < size; n += gridDim.x * GROUP) atomicAdd(&local_bins[words[n] % 256], 1);
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], local_bins[threadIdx.x]);
}

// Ends the program unless all work so far has succeeded, and `holds`.
void expect(bool holds, const char* what) {
    cudaError_t status = cudaDeviceSynchronize();
    if (status == cudaSuccess) status = cudaGetLastError();
    if (status == cudaSuccess && holds) return;
    std::fprintf(stderr, "kernels: %s: %s\n", what, status == cudaSuccess ? "a result is wrong" : cudaGetErrorString(status));
    std::exit(1);
}

// An array on the device, which starts as a copy of `host`.
template <class T> struct Array {
    std::vector<T> host;
    T* device = nullptr;

    explicit Array(std::vector<T> values) : host(std::move(values)) {
        cudaMalloc(&device, host.size() * sizeof(T));
        cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice);
        expect(true, "an upload");
    }
    explicit Array(size_t len) : Array(std::vector<T>(len)) {}
    Array(const Array&) = delete;
    ~Array() { cudaFree(device); }

    const std::vector<T>& fetch() {
        cudaMemcpy(host.data(), device, host.size() * sizeof(T), cudaMemcpyDeviceToHost);
        return host;
    }
};

// Whole words, or floats in [0, 1). No kernel's time depends on which they are.
template <class T> std::vector<T> drawn(size_t len) {
    static uint64_t state = 1;
    std::vector<T> values(len);
    for (T& value : values) {
        state = state * 6364136223846793005 + 1442695040888963407;
        value = std::is_integral_v<T> ? T(state >> 32) : T((state >> 40) / 16777216.0);
    }
    return values;
}

// `is_right` sees the results of a first call. The rate is the median of five rounds.
void measure(const char* work, double amount, int repeats, std::function<void()> launch, std::function<bool()> is_right) {
    using Clock = std::chrono::steady_clock;
    launch();
    expect(is_right(), work);
    for (auto start = Clock::now(); Clock::now() - start < std::chrono::milliseconds(200); expect(true, work)) launch();
    double rates[5];
    for (double& rate : rates) {
        auto start = Clock::now();
        for (int n = 0; n < repeats; n++) launch();
        expect(true, work);
        rate = amount * repeats / std::chrono::duration<double, std::nano>(Clock::now() - start).count();
    }
    std::nth_element(rates, rates + 2, rates + 5);
    std::printf("CUDA\t%s\t%.4f\n", work, rates[2]);
}

bool is_near(double found, double expected) { return std::abs(found - expected) <= 1e-4 * std::abs(expected); }

void time_saxpy(unsigned len) {
    Array<float> x(drawn<float>(len)), y(len);
    measure("kernel: saxpy", 12.0 * len, 32, [&] { saxpy<<<len / GROUP, GROUP>>>(len, 2, x.device, y.device); },
            [&] { return std::equal(x.host.begin(), x.host.end(), y.fetch().begin(), [](float x, float y) { return y == 2 * x; }); });
}

void time_product(unsigned side) {
    Array<float> a(drawn<float>(side * side)), b(drawn<float>(side * side)), c(side * side);
    auto launch = [&] { product<<<dim3(side / TILE, side / TILE), dim3(TILE, TILE)>>>(side, a.device, b.device, c.device); };
    measure("kernel: tiled matrix product", 2.0 * side * side * side, 2, launch, [&] {
        double expected = 0;
        for (unsigned k = 0; k < side; k++) expected += double(a.host[(side - 1) * side + k]) * b.host[k * side + 77];
        return is_near(c.fetch()[(side - 1) * side + 77], expected);
    });
}

void time_n_body(unsigned len) {
    Array<float> bodies(drawn<float>(4 * len)), pulls(4 * len);
    auto launch = [&] { n_body<<<len / GROUP, GROUP>>>(len, (float4*)bodies.device, (float4*)pulls.device); };
    measure("kernel: tiled n-body", double(len) * len, 2, launch, [&] {
        const float* own = &bodies.host[4 * (len - 1)];
        double expected = 0;
        for (const float* by = bodies.host.data(); by <= own; by += 4) {
            double distance = std::hypot(by[0] - own[0], by[1] - own[1], by[2] - own[2]);
            expected += (by[1] - own[1]) * by[3] / std::pow(distance * distance + 0.01, 1.5);
        }
        return std::abs(pulls.fetch()[4 * (len - 1) + 1] - expected) < 1e-3 * len;
    });
}

template <unsigned ROWS> void time_jacobi(const char* work, unsigned side) {
    unsigned width = side + 2, groups = side / GROUP * (side / ROWS);
    Array<float> old(drawn<float>(width * width)), next(width * width), partials(groups), fewer(64), residual(1);
    auto launch = [&] {
        jacobi<ROWS><<<dim3(side / GROUP, side / ROWS), GROUP>>>(width, old.device, next.device, partials.device);
        total<<<64, GROUP>>>(groups, partials.device, fewer.device);
        total<<<1, GROUP>>>(64, fewer.device, residual.device);
    };
    measure(work, 8.0 * side * side, 32, launch, [&] {
        const std::vector<float>&u = old.host, &found = next.fetch();
        double squares = 0, worst = 0;
        for (unsigned n = 0; n < side * side; n++) {
            unsigned at = (n / side + 1) * width + n % side + 1;
            double mean = 0.25 * (double(u[at - width]) + u[at - 1] + u[at + 1] + u[at + width]);
            squares += (mean - u[at]) * (mean - u[at]);
            worst = std::max(worst, std::abs(found[at] - mean));
        }
        return worst < 1e-6 && is_near(residual.fetch()[0], squares);
    });
}

void time_histogram(unsigned len) {
    Array<unsigned> words(drawn<unsigned>(len)), bins(256);
    std::vector<unsigned> expected(256);
    for (unsigned word : words.host) expected[word % 256]++;
    measure("kernel: histogram by local atomics", 4.0 * len, 16, [&] { histogram<<<(len >> 16), GROUP>>>(len, words.device, bins.device); },
            [&] { return bins.fetch() == expected; });
}

int main() {
    time_saxpy(1 << 27);
    time_product(4096);
    time_n_body(1 << 17);
    time_jacobi<1>("kernel: Jacobi sweep and residual", 8192);
    time_jacobi<16>("kernel: the same in strips of 16 rows", 8192);
    time_histogram(1 << 28);
}
