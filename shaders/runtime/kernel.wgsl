// What the parts of a user's kernel share. Only such a kernel's shader has this file.

// The linear id of the current item.
var<private> wycl_private_item: wycl_u64;

// Its place among sub-groups. All but the last have `width` invocations.
struct wycl_SubGroup { id: u32, range: u32, local_id: u32, local_range: u32, width: u32 }
var<private> wycl_private_sub_group: wycl_SubGroup;

// Whether the closure of a group algorithm has panicked, as 1 or 0, and the number of that place.
var<private> wycl_private_operator_panic: vec2<u32>;
