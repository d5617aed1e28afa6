// Holds back a fault that a map finds, until it is known whether its element counts. Kernels compute some
// elements that are past a length or masked out, so that no branch keeps their loads apart.

// One more than the kind of the element's first fault, or 0; and its position.
var<private> wycl_private_doubt: vec2<u32>;
// How many masks leave out what is being computed.
var<private> wycl_private_excuses: u32;

fn wycl_private_defer(kind: u32, position: u32) {
    if (wycl_private_excuses | wycl_private_doubt.x) == 0u { wycl_private_doubt = vec2(kind + 1u, position); }
}

fn wycl_private_catch() -> vec2<u32> {
    let doubt = wycl_private_doubt;
    wycl_private_doubt.x = 0u;
    return doubt;
}

fn wycl_private_excuse_unless(keeps: bool) -> bool {
    wycl_private_excuses += u32(!keeps);
    return keeps;
}

fn wycl_private_end_excuse(keeps: bool) { wycl_private_excuses -= u32(!keeps); }
