// `group_broadcast`.
//
// Prelude: Item.

var<workgroup> mailbox: Item;

fn run(value: Item, sender: u32) -> Item {
    if member == sender { mailbox = value; }
    return workgroupUniformLoad(&mailbox);
}
