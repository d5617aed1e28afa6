//! The methods of what only a kernel has: its item, its groups, atomics and reduction variables.

use wycl_macros::formulas;

pub(super) static ALL: [&super::Formulas; 7] =
    [&ITEM, &MEMBER, &ANY_GROUP, &GROUP, &SUB_GROUP, &ATOMIC, &REDUCER];

formulas! { ITEM for NdItem;
    pub fn global_id(item, dimension);
    pub fn local_id(item, dimension);
    pub fn group_id(item, dimension);
    pub fn global_range(item, dimension);
    pub fn local_range(item, dimension);
    pub fn group_range(item, dimension);
    pub fn global_linear_id(item);
    pub fn group(item);
    pub fn sub_group(item);
}

formulas! { MEMBER for NdItem, Group, SubGroup;
    pub fn local_linear_id(a);
    pub fn group_linear_id(a);
}

formulas! { ANY_GROUP for Group, SubGroup;
    pub fn local_linear_range(group);
    pub fn group_linear_range(group);
    pub fn leader(group) { group.local_linear_id() == 0usize }
    pub fn broadcast(group, value, sender);
    pub fn reduce(group, value, operator);
    pub fn inclusive_scan(group, value, operator);
    pub fn exclusive_scan(group, value, init, operator);
    pub fn any_of(group, truth);
    pub fn all_of(group, truth) { !group.any_of(!truth) }
    pub fn none_of(group, truth) { !group.any_of(truth) }
    pub fn joint_any_of(group, items, test) {
        group.see_stores_to(items);
        let own = items.iter().skip(group.local_linear_id()).step_by(group.local_linear_range());
        group.any_of(own.fold(false, |found, item| found | test(item)))
    }
    pub fn joint_all_of(group, items, test) { !group.joint_any_of(items, |item| !test(item)) }
    pub fn joint_none_of(group, items, test) { !group.joint_any_of(items, test) }
}

formulas! { GROUP for Group;
    pub fn barrier(group);
    pub fn joint_reduce(group, items, operator);
    pub fn joint_inclusive_scan(group, items, results, operator);
    pub fn joint_exclusive_scan(group, items, results, init, operator);
}

formulas! { SUB_GROUP for SubGroup;
    pub fn select(group, value, sender) { group.broadcast(value, sender) }
    pub fn shift_left(group, value, places) {
        let (own, count) = (group.local_linear_id() as u32, group.local_linear_range() as u32);
        group.shuffled(value, ((places as u32) < count - own).pick(own + places as u32, own))
    }
    pub fn shift_right(group, value, places) {
        let own = group.local_linear_id() as u32;
        group.shuffled(value, (places as u32 <= own).pick(own - places as u32, own))
    }
    pub fn permute_by_xor(group, value, mask) {
        let own = group.local_linear_id();
        group.shuffled(value, (own ^ mask < group.local_linear_range()).pick(own ^ mask, own))
    }
}

formulas! { ATOMIC for Atomic;
    pub fn load(ref a);
    pub fn store(ref a, value);
    pub fn exchange(ref a, value);
    pub fn compare_exchange(ref a, expected, desired);
    pub fn fetch_add(ref a, value);
    pub fn fetch_sub(ref a, value);
    pub fn fetch_min(ref a, value);
    pub fn fetch_max(ref a, value);
    pub fn fetch_and(ref a, value);
    pub fn fetch_or(ref a, value);
    pub fn fetch_xor(ref a, value);
}

formulas! { REDUCER for Reducer;
    pub fn combine(ref a, value);
}
