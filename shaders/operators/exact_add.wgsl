// Adds two accumulators, limb by limb.
var sum = a.limbs;
var addend = b.limbs;
var carry = 0u;
for (var n = 0u; n < LIMBS; n++) {
    let partial = sum[n] + addend[n];
    sum[n] = partial + carry;
    carry = u32(partial < addend[n]) | u32(sum[n] < partial);
}
return Acc(sum, wycl_u64_add(a.count, b.count), a.specials | b.specials);
