// Copies or fills elements at any byte offsets and strides. An invocation owns four words of the
// destination, a workgroup's width apart, so stores of single bytes cannot race.
//
// Uses: stubs/copy

const GROUP_SIZE: u32 = 256;
// A fill reads the constants in place of `source`. They hold this many words, which repeat.
const PATTERN_WORDS: u32 = 1;
// The bytes that move as one: 4 if the elements are whole words or have no gaps, and otherwise 1.
const GRAIN: u32 = 4;
const HAS_GAPS: bool = true;

struct wycl_Params {
    grid: wycl_Grid,
    // In bytes: where the first element lies on each side, and how far apart the elements are.
    source_start: u32,
    source_stride: u32,
    destination_start: u32,
    destination_stride: u32,
    element_bytes: u32,
    // The byte after the last element.
    destination_end: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> destination: array<u32>;

// The bits for a word of the destination, and which of them belong to elements.
struct Patch { bits: u32, mask: u32 }

// The four bytes from `address` on. Those before the binding or past its end have no meaning.
fn source_bits(address: u32) -> u32 {
    let shift = (address & 3u) * 8u;
    return (source_word(address >> 2u) >> shift) | ((source_word((address + 3u) >> 2u) << 1u) << (31u - shift));
}

fn source_word(word: u32) -> u32 {
    if PATTERN_WORDS > 0u {
        let n = word % PATTERN_WORDS;
        return wycl_constants[n / 4u][n % 4u];
    } else {
        return source[min(word, arrayLength(&source) - 1u)];
    }
}

// The grain at byte `address` of the destination.
fn grain_at(address: u32) -> Patch {
    let offset = address - wycl_params.destination_start;
    let element = offset / wycl_params.destination_stride;
    let within = offset - element * wycl_params.destination_stride;
    if address < wycl_params.destination_start || address >= wycl_params.destination_end || within >= wycl_params.element_bytes {
        return Patch();
    }
    let at = wycl_params.source_start + element * wycl_params.source_stride + within;
    let mask = 0xffffffffu >> (32u - 8u * GRAIN);
    let shift = (address & 3u) * 8u;
    return Patch(((source_word(at >> 2u) >> ((at & 3u) * 8u)) & mask) << shift, mask << shift);
}

fn patch_for(word: u32) -> Patch {
    let address = 4u * word;
    if !HAS_GAPS {
        if address >= wycl_params.destination_end { return Patch(); }
        let before = wycl_params.destination_start - min(address, wycl_params.destination_start);
        let after = address + 4u - min(address + 4u, wycl_params.destination_end);
        let mask = (0xffffffffu << (8u * before)) & (0xffffffffu >> (8u * after));
        let at = wycl_params.source_start + (address + before - wycl_params.destination_start);
        return Patch((source_bits(at) << (8u * before)) & mask, mask);
    } else if GRAIN == 4u {
        return grain_at(address);
    } else {
        var whole = Patch();
        for (var byte = 0u; byte < 4u; byte++) {
            let part = grain_at(address + byte);
            whole = Patch(whole.bits | part.bits, whole.mask | part.mask);
        }
        return whole;
    }
}

fn apply(word: u32, change: Patch) {
    if change.mask == 0xffffffffu {
        destination[word] = change.bits;
    } else if change.mask != 0u {
        destination[word] = (destination[word] & ~change.mask) | change.bits;
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    if group >= wycl_params.grid.groups { return; }
    let words = wycl_params.destination_start / 4u + 4u * group * GROUP_SIZE + local + vec4(0u, 1u, 2u, 3u) * GROUP_SIZE;
    let changes = array(patch_for(words.x), patch_for(words.y), patch_for(words.z), patch_for(words.w));
    apply(words.x, changes[0]);
    apply(words.y, changes[1]);
    apply(words.z, changes[2]);
    apply(words.w, changes[3]);
}
