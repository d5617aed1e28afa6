// Copies the elements that a table of tags names, and writes their indices. An invocation has one tag.
//
// Uses: lib/cursor, lib/lines, stubs/operator, stubs/source, stubs/length, stubs/lines, stubs/taken

const GROUP_SIZE: u32 = 256;
const WRITES_INDICES: bool = true;
// Whether a tag may name no element, and then gives `filler`.
const FILLS: bool = true;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    lines: Lines,
    // Tables, as `address_in` takes them.
    given_tags: vec3<u32>,
    elements: vec3<u32>,
    indices: vec3<u32>,
    // 1 if each index is written as 64 bits.
    widens: u32,
    filler: vec2<u32>,
    // If a length on the device says how many tags a line has, those that each step of it adds.
    tags_a_step: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read> tags: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if is_spare(id) { return; }
    let item = group_of(id) * GROUP_SIZE + local;
    let line = line_at(item / wycl_params.lines.wanted);
    let place = item % wycl_params.lines.wanted;
    var is_wanted = line.is_there;
    if HAS_LENGTH {
        if wycl_params.tags_a_step > 0u { is_wanted = is_wanted && place < device_length() * wycl_params.tags_a_step; }
    }
    if !is_wanted { return; }

    // Each box writes what it holds. What no box holds, all write.
    let tag = tags[address_in(wycl_params.given_tags, line, place) / 4u];
    let is_filler = tag == NO_TAG;
    if !is_filler && (tag < line.begin || tag >= line.end) { return; }
    var element = element_at(line, tag);
    if FILLS {
        if is_filler { element = from_bits(wycl_params.filler); }
    }
    store_element(address_in(wycl_params.elements, line, place), element);
    if WRITES_INDICES {
        var index = tag;
        if HAS_SEGMENTS { index -= bound(line.number); }
        let address = address_in(wycl_params.indices, line, place);
        store_index(address, select(index, NO_TAG, is_filler));
        if wycl_params.widens != 0u { store_index(address + 4u, select(0u, NO_TAG, is_filler)); }
    }
}
