//! Two queries in the form of the benchmark TPC-H's first and third, on a small random warehouse. One is a filter and a
//! group-by, and the other joins three tables. Money is in whole cents and dates in days, so the answers are exact.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use fastrand::Rng;
use wycl::prelude::*;

#[derive(Clone, Copy, Element)]
struct Item {
    order: u64,
    quantity: u32,
    price: u32,
    /// In percent.
    discount: u8,
    tax: u8,
    flag: u8,
    status: u8,
    shipped: u16,
}

#[derive(Clone, Copy, Element)]
struct Order {
    key: u64,
    customer: u32,
    date: u16,
    priority: u8,
}

const DAY: u16 = 1500;

#[wycl::device]
impl Item {
    /// In hundredths of a cent.
    fn revenue(&self) -> u32 {
        self.price * u32::from(100 - self.discount)
    }

    fn figures(&self) -> [u32; 5] {
        let charge = self.revenue() * u32::from(100 + self.tax);
        [self.quantity, self.price, self.revenue(), charge, self.discount.into()]
    }
}

/// For each flag and status, sums and means over the items that were shipped by the day.
fn pricing_summary(items: &Buffer<Item>, host: &[Item]) -> wycl::Result<()> {
    let figures = items.map(gpu!(|item: Item| item.figures()));
    let keys = items.map(gpu!(|item: Item| (item.flag, item.status)));
    let is_shipped = items.map(gpu!(|item: Item| item.shipped <= DAY));
    let summary = figures.reduce((Sum, Mean, Count)).group_by(keys).mask(is_shipped);
    let (groups, results) = summary.wait()?;

    let mut expected = BTreeMap::<_, ([u64; 5], u64)>::new();
    for item in host.iter().filter(|item| item.shipped <= DAY) {
        let (sums, count) = expected.entry((item.flag, item.status)).or_default();
        sums.iter_mut().zip(item.figures()).for_each(|(sum, figure)| *sum += u64::from(figure));
        *count += 1;
    }
    assert!(groups.iter().eq(expected.keys()));
    for ((&(flag, status), (sums, means, count)), expected) in
        groups.iter().zip(results).zip(expected.into_values())
    {
        assert_eq!(((sums, count), means), (expected, sums.map(|sum| sum as f64 / count as f64)));
        println!(
            "{} {}: {count} items, at {:.0} cents on average",
            flag as char, status as char, means[1]
        );
    }
    Ok(())
}

/// The ten orders with the most revenue that is not shipped by the day, of those that one segment of customers placed before.
fn shipping_priority(
    items: &Buffer<Item>,
    host: &[Item],
    orders: &[Order],
    segments: &[u8],
) -> wycl::Result<()> {
    let queue = items.queue();
    let all_orders = queue.upload(orders)?;
    let chosen = queue.upload(segments)?.select(gpu!(|segment: u8| segment == 2)).indices::<u32>();
    let is_chosen = all_orders.map(gpu!(|order: Order| order.customer)).isin(chosen);
    let (item, order) = items
        .map(gpu!(|item: Item| item.order))
        .join(all_orders.map(gpu!(|order: Order| order.key)), items.len())
        .mask(items.map(gpu!(|item: Item| item.shipped > DAY)))
        .right_mask(is_chosen)
        .right_mask(all_orders.map(gpu!(|order: Order| order.date < DAY)))
        .split();
    let keys =
        all_orders.take(order).map(gpu!(|order: Order| (order.key, order.date, order.priority)));
    let revenues = items.take(item).map(gpu!(|item: Item| item.revenue()));
    let (keys, revenues) = revenues.reduce(Sum).group_by(keys).split();
    let best = (&revenues, keys.unzip().1)
        .sort()
        .descending_in([0])
        .values((&keys, &revenues))
        .slice(0, ..10)
        .wait()?;

    let is_open = |order: &&Order| order.date < DAY && segments[order.customer as usize] == 2;
    let revenue_of = |key| {
        host.iter()
            .filter(|item| item.order == key && item.shipped > DAY)
            .map(|item| u64::from(item.revenue()))
            .sum::<u64>()
    };
    let open = orders
        .iter()
        .filter(is_open)
        .map(|order| ((order.key, order.date, order.priority), revenue_of(order.key)));
    let mut expected = Vec::from_iter(open);
    expected.sort_by_key(|&((key, date, _), revenue)| (Reverse(revenue), date, key));
    assert_eq!(*best, expected[..10]);
    println!("order {} has the most unshipped revenue", best[0].0.0);
    Ok(())
}

fn main() -> wycl::Result<()> {
    let (queue, random) = (Queue::new().wait()?, &mut Rng::with_seed(4));
    let segments = Vec::from_iter((0..500).map(|_| random.u8(..5)));
    let order = |_| Order {
        key: random.u64(..),
        customer: random.u32(..500),
        date: random.u16(..2400),
        priority: random.u8(..3),
    };
    let orders = Vec::from_iter((0..5000).map(order));
    let item = |_| {
        let (order, quantity) = (orders[random.usize(..orders.len())], random.u32(1..=50));
        let (flag, status, shipped) =
            (b"ANR"[random.usize(..3)], b"FO"[random.usize(..2)], order.date + random.u16(1..122));
        let (price, discount, tax) =
            (quantity * random.u32(900..2000), random.u8(..=10), random.u8(..=8));
        Item { order: order.key, quantity, price, discount, tax, flag, status, shipped }
    };
    let host = Vec::from_iter((0..20_000).map(item));
    let items = queue.upload(&host)?;
    pricing_summary(&items, &host)?;
    shipping_priority(&items, &host, &orders, &segments)
}
