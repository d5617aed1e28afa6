// The functions of a user's accessor, on a buffer or on workgroup memory.
//
// Uses: stubs/accessor

const IS_LOCAL: bool = false;
const LOCAL_LEN: u32 = 1;
// Whether the user's code writes `name[i]`, so that the buffer is declared as an array of items.
const IS_INDEXED: bool = false;

var<workgroup> local_items: array<Shared, max(LOCAL_LEN, 1u)>;

fn address(index: u32) -> u32 { return placement().x + index * placement().y; }

fn len() -> u32 {
    if IS_LOCAL { return LOCAL_LEN; } else { return placement().z; }
}

fn load(index: u32) -> Item {
    if index >= len() { return Item(); }
    if IS_LOCAL {
        return from_shared(local_items[index]);
    } else if IS_INDEXED {
        return buffer_items[index];
    } else {
        return load_at(address(index));
    }
}

fn store(index: u32, value: Item) {
    if index < len() {
        if IS_LOCAL {
            local_items[index] = to_shared(rounded(value));
        } else if IS_INDEXED {
            buffer_items[index] = value;
        } else {
            store_at(address(index), value);
        }
    }
}
