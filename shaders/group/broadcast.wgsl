// The group algorithm `group_broadcast`.
//
// Uses: stubs/accessor

var<private> member: u32;
var<workgroup> mailbox: Shared;

fn begin(local: u32) { member = local; }

fn broadcast(value: Item, sender: u32) -> Item {
    if member == sender { mailbox = to_shared(value); }
    // The load has barriers of its own, but only this one can be counted.
    workgroupBarrier();
    return from_shared(workgroupUniformLoad(&mailbox));
}
