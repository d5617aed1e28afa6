// Copies the texels of a view to a buffer in row-major order, one for each invocation.
//
// Uses: stubs/copy_texels

const GROUP_SIZE: u32 = 256;
const ELEMENT_BYTES: u32 = 4;

// Its length, and its stride in texels, which wraps if it is negative.
struct Axis { len_and_stride: vec4<u32> }

struct wycl_Params {
    grid: wycl_Grid,
    // The number of the view's first texel in the texture.
    origin: u32,
    // The elements of the view that this dispatch copies, and the byte address for the first.
    first: u32,
    count: u32,
    destination_start: u32,
    // Fastest first, and then of length 1.
    axes: array<Axis, 8>,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> destination: array<DestinationWord>;

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    let n = group * GROUP_SIZE + local;
    if group >= wycl_params.grid.groups || n >= wycl_params.count { return; }
    var texel = wycl_params.origin;
    var rest = wycl_params.first + n;
    for (var k = 0u; k < 8u && rest > 0u; k++) {
        let axis = wycl_params.axes[k].len_and_stride;
        texel += rest % axis.x * axis.y;
        rest /= axis.x;
    }
    store(wycl_params.destination_start + n * ELEMENT_BYTES, load(texel));
}
