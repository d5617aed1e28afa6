// CUB's rates for the work that wycl-bench times, as lines of `CUB<TAB>work<TAB>GB/s`.
// The method is the same: data on the device, many reductions in a row, wall time, median.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cub/cub.cuh>
#include <cub/device/device_topk.cuh>
#include <cuda/execution>
#include <cuda/iterator>
#include <numeric>
#include <string>
#include <vector>

constexpr int LEN = 1 << 28;
constexpr double BYTES = 4.0 * LEN;

void require(bool holds, const char* what) {
    if (!holds) {
        std::fprintf(stderr, "cub: %s\n", what);
        std::exit(1);
    }
}

void check(cudaError_t status) { require(status == cudaSuccess, cudaGetErrorString(status)); }

void check_near(double found, double expected) {
    require(std::abs(found - expected) <= 1e-3 * expected, "a result is wrong");
}

uint64_t random_bits(uint64_t n) {
    uint64_t x = (n + 1) * 0x9e3779b97f4a7c15;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
}

template <class T> T* allocate(size_t count) {
    T* memory;
    check(cudaMalloc(&memory, count * sizeof(T)));
    return memory;
}

template <class T> void upload(T* to, const T* from, size_t count) {
    check(cudaMemcpy(to, from, count * sizeof(T), cudaMemcpyHostToDevice));
}

template <class T> T fetch(const T* from) {
    T value;
    check(cudaMemcpy(&value, from, sizeof(T), cudaMemcpyDeviceToHost));
    return value;
}

// `verify` sees the result of a first call, before any is timed.
template <class Work, class Verify>
void report(const std::string& name, double bytes, int repeats, Work work, Verify verify, const char* rival = "CUB") {
    work(0);
    verify();
    std::vector<double> seconds;
    for (int round = 0; round < (repeats > 1 ? 5 : 3); round++) {
        auto start = std::chrono::steady_clock::now();
        for (int n = 0; n < repeats; n++) work(n);
        check(cudaDeviceSynchronize());
        seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    std::sort(seconds.begin(), seconds.end());
    std::printf("%s\t%s\t%.4f\n", rival, name.c_str(), bytes * repeats / seconds[seconds.size() / 2] / 1e9);
}

struct Bounds { float3 low, high; };

struct Enclose {
    __device__ Bounds operator()(float3 point) const { return {point, point}; }
    __device__ Bounds operator()(Bounds a, Bounds b) const {
        return {{fminf(a.low.x, b.low.x), fminf(a.low.y, b.low.y), fminf(a.low.z, b.low.z)},
                {fmaxf(a.high.x, b.high.x), fmaxf(a.high.y, b.high.y), fmaxf(a.high.z, b.high.z)}};
    }
};

struct IsLow {
    __host__ __device__ bool operator()(float x) const { return x < 0.5f; }
};

struct Compose {
    __host__ __device__ uint2 operator()(uint2 a, uint2 b) const { return {a.x * b.x, a.y * b.x + b.y}; }
};

// The lengths, names and repeats of benches/src/one_pass.rs.
int about(int power) { return (1 << power) - 1003; }

std::string row(const std::string& verb, int power, const std::string& what) {
    return verb + " about 2^" + std::to_string(power) + " " + what;
}

int repeats_of(double bytes) { return bytes < (1 << 27) ? 64 : 8; }

template <class T, class Make> T* filled(int len, Make make) {
    std::vector<T> host(len);
    for (int n = 0; n < len; n++) host[n] = make(n);
    T* device = allocate<T>(len);
    upload(device, host.data(), len);
    return device;
}

// Each key has its place as its value, if it has one.
template <class Key, class Make> void time_sort(const std::string& what, int power, bool has_values, Make make) {
    int len = about(power), least = 0;
    for (int n = 1; n < len; n++) least = Key(make(n)) < Key(make(least)) ? n : least;
    Key *keys = filled<Key>(len, make), *sorted_keys = allocate<Key>(len);
    unsigned *values = filled<unsigned>(len, [](int n) { return n; }), *sorted_values = allocate<unsigned>(len);
    size_t room = 0;
    auto sort = [&](void* memory) {
        if (has_values) check(cub::DeviceRadixSort::SortPairs(memory, room, keys, sorted_keys, values, sorted_values, len));
        else check(cub::DeviceRadixSort::SortKeys(memory, room, keys, sorted_keys, len));
    };
    sort(nullptr);
    char* scratch = allocate<char>(room);
    double bytes = double(len) * (sizeof(Key) + (has_values ? 4 : 0));
    report(row("sort of", power, what), bytes, repeats_of(bytes), [&](int) { sort(scratch); }, [&] {
        require(fetch(sorted_keys) == Key(make(least)), "the sorted keys are wrong");
        require(!has_values || fetch(sorted_values) == unsigned(least), "the sorted values are wrong");
    });
    for (void* memory : {(void*)keys, (void*)sorted_keys, (void*)values, (void*)sorted_values, (void*)scratch}) check(cudaFree(memory));
}

// The arguments are those of wycl-bench, and so name its suites.
int main(int count, char** arguments) {
    auto wants = [&](std::vector<std::string> suites) {
        return std::find_first_of(arguments, arguments + count, suites.begin(), suites.end()) < arguments + count;
    };
    std::fprintf(stderr, "CUB %d.%d\n", CUB_MAJOR_VERSION, CUB_MINOR_VERSION);
    std::vector<float> host(LEN);
    for (int n = 0; n < LEN; n++) host[n] = (random_bits(n) >> 40) / 16777216.0f;
    auto total = [&](int len) { double sum = 0; for (int n = 0; n < len; n++) sum += host[n]; return sum; };
    float *x = allocate<float>(LEN), *out = allocate<float>(LEN / 4);
    int64_t* index = allocate<int64_t>(1);
    size_t room = 64 << 20;
    char* scratch = allocate<char>(room);
    upload(x, host.data(), LEN);

    if (wants({"calls", "whole"})) {
        for (int power = 28; power >= 12; power -= 2) {
            int len = 1 << power, repeats = power == 28 ? 64 : 256;
            auto part = [&](int n) { return x + size_t(n % std::min(LEN / len, 16)) * len; };
            report("sum 2^" + std::to_string(power), 4.0 * len, repeats,
                   [&](int n) { check(cub::DeviceReduce::Sum(scratch, room, part(n), out, len)); },
                   [&] { check_near(fetch(out), total(len)); });
            report("argmax 2^" + std::to_string(power), 4.0 * len, repeats,
                   [&](int n) { check(cub::DeviceReduce::ArgMax(scratch, room, part(n), out, index, len)); },
                   [&] { require(fetch(index) == std::max_element(&host[0], &host[0] + len) - &host[0], "argmax is wrong"); });
        }

        double small_total = total(1024);
        auto round_trip = [&](int) {
            check(cub::DeviceReduce::Sum(scratch, room, x, out, 1024));
            check_near(fetch(out), small_total);
        };
        report("round trips a millisecond", 1e6, 401, round_trip, [] {});

        std::vector<float> fetched(LEN / 4, 1.0f);
        report("download 256 MiB", BYTES / 4, 1,
               [&](int) { check(cudaMemcpy(fetched.data(), x, LEN, cudaMemcpyDeviceToHost)); },
               [&] { require(fetched.back() == host[LEN / 4 - 1], "the download is wrong"); });
    }

    if (wants({"users"})) {
        Bounds nothing{{3e38f, 3e38f, 3e38f}, {-3e38f, -3e38f, -3e38f}};
        report("bounding box", 12.0 * (LEN / 3), 64,
               [&](int) { check(cub::DeviceReduce::TransformReduce(scratch, room, (float3*)x, (Bounds*)out, LEN / 3, Enclose{}, Enclose{}, nothing)); },
               [&] { check_near(fetch((Bounds*)out).high.z, 1.0); });
    }

    if (wants({"segments"})) {
        int* offsets = allocate<int>(LEN / 4 + 1);
        for (auto [name, len] : {std::pair{"4", 4}, {"64", 64}, {"4096", 4096}, {"2^26", 1 << 26}}) {
            std::vector<int> ends(LEN / len + 1);
            for (size_t n = 0; n < ends.size(); n++) ends[n] = n * len;
            upload(offsets, ends.data(), ends.size());
            int segment_len = len;
            report(std::string("segments of ") + name, BYTES, len == 4096 ? 64 : 2,
                   [&](int) { check(cub::DeviceSegmentedReduce::Sum(scratch, room, x, out, LEN / segment_len, offsets, offsets + 1)); },
                   [&] { check_near(fetch(out), total(segment_len)); });
        }
    }

    if (wants({"axes"})) {
        // Equal segments need no offsets, and have a kernel of their own.
        for (int len : {4, 64, 16384}) {
            report("sum [" + std::to_string(LEN / len) + ", " + std::to_string(len) + "] [1]", BYTES, 64,
                   [&](int) { check(cub::DeviceSegmentedReduce::Sum(scratch, room, x, out, LEN / len, len)); },
                   [&] { check_near(fetch(out), total(len)); });
        }
    }

    if (wants({"scans"})) {
        float* results = allocate<float>(LEN);
        for (int power : {28, 24, 20}) {
            int len = 1 << power;
            report("scan 2^" + std::to_string(power), 4.0 * len, power == 28 ? 16 : 128,
                   [&](int) { check(cub::DeviceScan::InclusiveSum(scratch, room, x, results, len)); },
                   [&] { check_near(fetch(results + len - 1), total(len)); });
        }
        report("scan of wrapping u32", BYTES, 16,
               [&](int) { check(cub::DeviceScan::InclusiveSum(scratch, room, (unsigned*)x, (unsigned*)results, LEN)); },
               [&] { require(fetch((unsigned*)results + LEN - 1) == std::accumulate((unsigned*)&host[0], (unsigned*)&host[0] + LEN, 0u), "the scan is wrong"); });
        report("select half", BYTES, 16,
               [&](int) { check(cub::DeviceSelect::If(scratch, room, x, results, index, LEN, IsLow{})); },
               [&] { require(fetch(index) == std::count_if(host.begin(), host.end(), IsLow{}), "the selection is wrong"); });
    }

    if (wants({"sorts"})) {
        constexpr int MOST = 1 << 26;
        std::vector<unsigned> pairs(2 * MOST);
        for (int n = 0; n < MOST; n++) pairs[n] = random_bits(n), pairs[MOST + n] = n;
        unsigned *given = allocate<unsigned>(2 * MOST), *sorted = allocate<unsigned>(2 * MOST);
        upload(given, pairs.data(), pairs.size());
        size_t sort_room = size_t(16) * MOST;
        char* sort_scratch = allocate<char>(sort_room);
        for (int power : {20, 22, 24, 26}) {
            int len = 1 << power;
            report("sort of 2^" + std::to_string(power) + " pairs", 8.0 * len, power < 24 ? 64 : 8,
                   [&](int) { check(cub::DeviceRadixSort::SortPairs(sort_scratch, sort_room, given, sorted, given + MOST, sorted + MOST, len)); },
                   [&] { require(fetch(sorted + MOST) == std::min_element(&pairs[0], &pairs[len]) - &pairs[0], "the sort is wrong"); });
        }
    }

    if (wants({"one-pass"})) {
        auto integer = [](int n) { return int64_t(random_bits(n)) >> 32; };
        auto map = [](int n) { return uint2{unsigned(random_bits(n)) | 1, unsigned(random_bits(n) >> 32)}; };
        int64_t *integers = filled<int64_t>(LEN, integer), *wide_results = allocate<int64_t>(LEN);
        uint2 *maps = filled<uint2>(LEN, map), *composed = (uint2*)wide_results;
        unsigned *keys = filled<unsigned>(LEN, [](int n) { return n / 64; }), *firsts = allocate<unsigned>(LEN / 64);
        float* results = (float*)wide_results;
        for (int power : {28, 24, 20}) {
            int len = about(power);
            double narrow = 4.0 * len, wide = 8.0 * len;
            int64_t sum = 0;
            uint2 last_map{1, 0};
            for (int n = 0; n < len; n++) sum += integer(n), last_map = Compose{}(last_map, map(n));
            report(row("scan of", power, "f32"), narrow, repeats_of(narrow),
                   [&](int) { check(cub::DeviceScan::InclusiveSum(scratch, room, x, results, len)); },
                   [&] { check_near(fetch(results + len - 1), total(len)); });
            report(row("scan of", power, "i64"), wide, repeats_of(wide),
                   [&](int) { check(cub::DeviceScan::InclusiveSum(scratch, room, integers, wide_results, len)); },
                   [&] { require(fetch(wide_results + len - 1) == sum, "the scan is wrong"); });
            report(row("scan of", power, "affine maps"), wide, repeats_of(wide),
                   [&](int) { check(cub::DeviceScan::InclusiveScan(scratch, room, maps, composed, Compose{}, len)); },
                   [&] { require(fetch(composed + len - 1).y == last_map.y, "the scan is wrong"); });
            report(row("select half of", power, "f32"), narrow, repeats_of(narrow),
                   [&](int) { check(cub::DeviceSelect::If(scratch, room, x, results, index, len, IsLow{})); },
                   [&] { require(fetch(index) == std::count_if(host.begin(), host.begin() + len, IsLow{}), "the selection is wrong"); });
            report(row("sums by runs of 64 among", power, "keys"), wide, repeats_of(wide),
                   [&](int) { check(cub::DeviceReduce::ReduceByKey(scratch, room, keys, firsts, x, out, index, cuda::std::plus<>{}, len)); },
                   [&] { check_near(fetch(out), total(64)); });
        }
        for (int power : {20, 22, 24, 26}) time_sort<unsigned>("pairs", power, true, random_bits);
        time_sort<unsigned>("keys", 24, false, random_bits);
        time_sort<uint64_t>("pairs with 64-bit keys", 24, true, random_bits);
        time_sort<unsigned>("pairs with equal keys", 24, true, [](int) { return random_bits(0); });
        time_sort<unsigned>("pairs with 16 keys", 24, true, [](int n) { return random_bits(random_bits(n) % 16); });
        time_sort<unsigned>("pairs with rising keys", 24, true, [](int n) { return n; });
        time_sort<unsigned>("pairs under default limits", 24, true, random_bits);
    }

    if (wants({"tops"})) {
        // CUB's top-k is unsorted, and which ties it takes may vary.
        auto unordered = cuda::execution::require(cuda::execution::determinism::not_guaranteed, cuda::execution::output_ordering::unsorted);
        float* data = allocate<float>(LEN);
        int* indices = allocate<int>(1024);
        std::vector<float> values = host;
        for (std::string kind : {"", ", rising", ", equal"}) {
            for (int n = 0; n < LEN && kind != ""; n++) values[n] = kind == ", rising" ? n : 0;
            upload(data, values.data(), LEN);
            for (int k : {10, 1024}) {
                size_t top_room = 0;
                auto top = [&](void* memory) { check(cub::DeviceTopK::MaxPairs(memory, top_room, data, out, cuda::counting_iterator<int>(0), indices, LEN, k, unordered)); };
                top(nullptr);
                char* top_scratch = allocate<char>(top_room);
                report("top " + std::to_string(k) + " of 2^28" + kind, BYTES, 8, [&](int) { top(top_scratch); }, [&] {
                    float found = fetch(out);
                    require(std::count_if(values.begin(), values.end(), [&](float x) { return x > found; }) < k, "the top-k is wrong");
                });
            }
        }
    }

    if (wants({"keyed"})) {
        std::vector<unsigned> keys(LEN);
        for (int n = 0; n < LEN; n++) keys[n] = n / 64;
        unsigned *given = allocate<unsigned>(LEN), *firsts = allocate<unsigned>(LEN / 64);
        upload(given, keys.data(), LEN);
        report("runs of 64 equal keys", 2 * BYTES, 8,
               [&](int) { check(cub::DeviceReduce::ReduceByKey(scratch, room, given, firsts, x, out, index, cuda::std::plus<>{}, LEN)); },
               [&] { check_near(fetch(out), total(64)); });
    }

    if (wants({"histograms"})) {
        unsigned* counts = allocate<unsigned>(4096);
        size_t count_room = 256 << 20;
        char* count_scratch = allocate<char>(count_room);
        for (int bins : {256, 4096}) {
            report("histogram of f32 in " + std::to_string(bins), BYTES, 8,
                   [&](int) { check(cub::DeviceHistogram::HistogramEven(count_scratch, count_room, x, counts, bins + 1, 0.0f, 1.0f, LEN)); },
                   [&] { require(fetch(counts) == std::count_if(host.begin(), host.end(), [&](float x) { return x * bins < 1; }), "the counts are wrong"); });
        }
        std::vector<uint64_t> words(LEN / 2);
        for (int n = 0; n < LEN / 2; n++) words[n] = random_bits(n);
        uint64_t* bytes = allocate<uint64_t>(LEN / 2);
        upload(bytes, words.data(), LEN / 2);
        report("histogram of bytes", BYTES, 8,
               [&](int) { check(cub::DeviceHistogram::HistogramEven(count_scratch, count_room, (uint8_t*)bytes, counts, 257, 0, 256, 4 * LEN)); },
               [&] { require(fetch(counts) == std::count((uint8_t*)&words[0], (uint8_t*)&words[0] + 4 * LEN, 0), "the counts are wrong"); });
    }

    if (wants({"host"})) {
        std::vector<float> large;
        for (int n = 0; n < 8; n++) large.insert(large.end(), host.begin(), host.end());
        float* copy = allocate<float>(large.size());
        report("upload 1 GiB", BYTES, 1, [&](int) { upload(copy, host.data(), LEN); }, [] {});
        float* pinned;
        check(cudaMallocHost(&pinned, BYTES));
        std::copy(host.begin(), host.end(), pinned);
        report("upload 1 GiB", BYTES, 1, [&](int) { upload(copy, pinned, LEN); }, [] {}, "pinned");
        report("streamed sum 8 GiB", 8 * BYTES, 1,
               [&](int) {
                   upload(copy, large.data(), large.size());
                   check(cub::DeviceReduce::Sum(scratch, room, copy, out, large.size()));
               },
               [&] { check_near(fetch(out), 8 * total(LEN)); });
    }

    // This comes last, because it overwrites the data.
    if (wants({"exact"})) {
        // This form allocates its scratch from the stream's pool, which is told to keep it.
        cudaMemPool_t pool;
        uint64_t keep = UINT64_MAX;
        check(cudaDeviceGetDefaultMemPool(&pool, 0));
        check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
        auto reproducible = [&](int) {
            check(cub::DeviceReduce::Sum(x, out, LEN, cuda::execution::require(cuda::execution::determinism::gpu_to_gpu)));
        };
        report("exact sum, uniform", BYTES, 64, reproducible, [&] { check_near(fetch(out), total(LEN)); });
        std::fill(host.begin(), host.end(), 0.3f);
        upload(x, host.data(), LEN);
        report("exact sum, equal", BYTES, 64, reproducible, [&] { check_near(fetch(out), total(LEN)); });
        for (int n = 0, half = LEN / 2 - 1; n < 2 * half; n++) {
            uint32_t bits = random_bits(n % half) % 0x7f800000 | uint32_t(n / half) << 31;
            std::memcpy(&host[n], &bits, 4);
        }
        upload(x, host.data(), LEN);
        // CUB's sum is not exact, and on this input has no right answer to check.
        report("exact sum, spread", BYTES, 64, reproducible, [] {});
    }
}
