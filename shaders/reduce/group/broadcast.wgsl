// `group_broadcast`.
//
// Prelude: Item, Shared and its conversions.

var<workgroup> mailbox: Shared;

fn run(value: Item, sender: u32) -> Item {
    if member == sender { mailbox = to_shared(value); }
    return from_shared(workgroupUniformLoad(&mailbox));
}
