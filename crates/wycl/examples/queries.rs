//! Two queries in the form of the benchmark TPC-H's first and third, on a small random warehouse. One is a filter and a
//! group-by, and the other joins three tables. Money is in whole cents and dates in days, so the answers are exact.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use fastrand::Rng;
use wycl::Array;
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

pub(crate) struct Warehouse {
    items: Vec<Item>,
    orders: Vec<Order>,
    /// The market segment of each customer.
    segments: Vec<u8>,
}

/// The same tables on the device.
pub(crate) struct Tables {
    items: Buffer<Item>,
    orders: Buffer<Order>,
    segments: Buffer<u8>,
}

/// Each flag and status, with the sums and the means of its figures, and its count.
type Summary = (Array<(u8, u8)>, Array<([u64; 5], [f64; 5], u64)>);
/// An order's key, date and priority, and its revenue.
type Priority = ((u64, u16, u8), u64);

impl Tables {
    /// For each flag and status, sums and means over the items that were shipped by the day.
    pub(crate) fn pricing_summary(&self) -> wycl::Result<Summary> {
        let figures = self.items.map(gpu!(|item: Item| item.figures()));
        let keys = self.items.map(gpu!(|item: Item| (item.flag, item.status)));
        let is_shipped = self.items.map(gpu!(|item: Item| item.shipped <= DAY));
        figures.reduce((Sum, Mean, Count)).group_by(keys).mask(is_shipped).wait()
    }

    /// The ten orders with the most revenue that is not shipped by the day, of those that one segment of customers placed before.
    pub(crate) fn shipping_priority(&self) -> wycl::Result<Array<Priority>> {
        let Self { items, orders, segments } = self;
        let chosen = segments.select(gpu!(|segment: u8| segment == 2)).indices::<u32>();
        let is_chosen = orders.map(gpu!(|order: Order| order.customer)).isin(chosen);
        let (item, order) = items
            .map(gpu!(|item: Item| item.order))
            .join(orders.map(gpu!(|order: Order| order.key)), items.len())
            .mask(items.map(gpu!(|item: Item| item.shipped > DAY)))
            .right_mask(is_chosen)
            .right_mask(orders.map(gpu!(|order: Order| order.date < DAY)))
            .split();
        let keys =
            orders.take(order).map(gpu!(|order: Order| (order.key, order.date, order.priority)));
        let revenues = items.take(item).map(gpu!(|item: Item| item.revenue()));
        let (keys, revenues) = revenues.reduce(Sum).group_by(keys).split();
        (&revenues, keys.unzip().1)
            .sort()
            .descending_in([0])
            .values((&keys, &revenues))
            .slice(0, ..10)
            .wait()
    }
}

impl Warehouse {
    /// It has an order for every four items, and a customer for every ten orders.
    pub(crate) fn random(items: usize) -> Self {
        let (random, customers) = (&mut Rng::with_seed(4), items as u32 / 40);
        let segments = Vec::from_iter((0..customers).map(|_| random.u8(..5)));
        let order = |_| Order {
            key: random.u64(..),
            customer: random.u32(..customers),
            date: random.u16(..2400),
            priority: random.u8(..3),
        };
        let orders = Vec::from_iter((0..items / 4).map(order));
        let item = |_| {
            let (order, quantity) = (orders[random.usize(..orders.len())], random.u32(1..=50));
            let (flag, status, shipped) = (
                b"ANR"[random.usize(..3)],
                b"FO"[random.usize(..2)],
                order.date + random.u16(1..122),
            );
            let (price, discount, tax) =
                (quantity * random.u32(900..2000), random.u8(..=10), random.u8(..=8));
            Item { order: order.key, quantity, price, discount, tax, flag, status, shipped }
        };
        Self { items: (0..items).map(item).collect(), orders, segments }
    }

    pub(crate) fn upload(&self, queue: &Queue) -> wycl::Result<Tables> {
        let (items, orders) = (queue.upload(&self.items)?, queue.upload(&self.orders)?);
        Ok(Tables { items, orders, segments: queue.upload(&self.segments)? })
    }

    pub(crate) fn check_summary(&self, (groups, results): &Summary) {
        let mut expected = BTreeMap::<_, ([u64; 5], u64)>::new();
        for item in self.items.iter().filter(|item| item.shipped <= DAY) {
            let (sums, count) = expected.entry((item.flag, item.status)).or_default();
            sums.iter_mut().zip(item.figures()).for_each(|(sum, figure)| *sum += u64::from(figure));
            *count += 1;
        }
        assert!(groups.iter().eq(expected.keys()));
        for (&found, (sums, count)) in results.iter().zip(expected.into_values()) {
            assert_eq!(found, (sums, sums.map(|sum| sum as f64 / count as f64), count));
        }
    }

    pub(crate) fn check_priorities(&self, best: &[Priority]) {
        let mut revenues = HashMap::<_, u64>::new();
        for item in self.items.iter().filter(|item| item.shipped > DAY) {
            *revenues.entry(item.order).or_default() += u64::from(item.revenue());
        }
        let open = self
            .orders
            .iter()
            .filter(|order| order.date < DAY && self.segments[order.customer as usize] == 2);
        let priority = |order: &Order| {
            Some(((order.key, order.date, order.priority), *revenues.get(&order.key)?))
        };
        let mut expected = Vec::from_iter(open.filter_map(priority));
        expected.sort_by_key(|&((key, date, _), revenue)| (Reverse(revenue), date, key));
        assert_eq!(*best, expected[..10]);
    }
}

fn main() -> wycl::Result<()> {
    let warehouse = Warehouse::random(20_000);
    let tables = warehouse.upload(&Queue::new().wait()?)?;

    let summary = tables.pricing_summary()?;
    warehouse.check_summary(&summary);
    for (&(flag, status), (_, means, count)) in summary.0.iter().zip(summary.1.iter()) {
        println!(
            "{} {}: {count} items, at {:.0} cents on average",
            flag as char, status as char, means[1]
        );
    }
    let best = tables.shipping_priority()?;
    warehouse.check_priorities(&best);
    println!("order {} has the most unshipped revenue", best[0].0.0);
    Ok(())
}
