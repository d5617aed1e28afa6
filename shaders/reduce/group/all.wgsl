// Gives every invocation the group's fold. It ends in a barrier, so another call may follow at once.
fn fold_for_all(acc: op_Acc) -> op_Acc {
    fold_group(member, acc);
    return from_shared(workgroupUniformLoad(&slots[0]));
}
