//! The built-in application: order entry in the manner of TPC-C, at a small scale.

mod backlog;
pub mod invariants;
mod pace;
pub mod population;
pub mod schema;
mod script;
mod shared_queue;
mod transactions;

use fastrand::Rng;

use crate::config::{Mix, WorkloadConfig};
use crate::data::FileNo;
use crate::data::records::Records;
use crate::protocol::commands::Commands;
use crate::response::Reply;
use crate::user::UserNo;
use transactions::Clerk;

pub use backlog::Backlog;
pub use pace::Pace;
pub use shared_queue::SharedQueue;

/// What the built-in users do on a kind of [`crate::data::Data`].
#[allow(async_fn_in_trait)]
pub trait Application {
    /// The names of the transactions. A built-in user gives that of its present one as its program.
    fn transactions(&self) -> impl Iterator<Item = &str>;

    /// The smallest file whose records a mix holds and updates, so the one that users compete for
    /// most. None if the mix updates no record.
    fn most_contended_file(&self, mix: Mix) -> Option<FileNo>;

    /// Draws a transaction and runs it. After a refusal the caller backs out.
    async fn transact(
        &self,
        terminal: &mut Terminal,
        session: &mut impl Commands,
        workload: &WorkloadConfig,
    ) -> Reply<()>;
}

impl Application for Records {
    /// In the order of [`TransactionKind`].
    fn transactions(&self) -> impl Iterator<Item = &str> {
        ["order_status", "stock_level", "payment", "delivery", "new_order", "card"].into_iter()
    }

    fn most_contended_file(&self, mix: Mix) -> Option<FileNo> {
        (mix != Mix::ReadOnly).then_some(schema::warehouse::FILE)
    }

    async fn transact(
        &self,
        terminal: &mut Terminal,
        session: &mut impl Commands,
        workload: &WorkloadConfig,
    ) -> Reply<()> {
        let transaction = terminal.draw(workload.mix);
        terminal.run(transaction, session, workload).await
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransactionKind {
    OrderStatus,
    StockLevel,
    Payment,
    Delivery,
    NewOrder,
    Card,
}

impl TransactionKind {
    pub fn updates(self, mix: Mix) -> bool {
        mix != Mix::ReadOnly && !matches!(self, Self::OrderStatus | Self::StockLevel)
    }
}

/// How many of 1,000 transactions are of each kind, chosen to give the published shares of A1/N1
/// and ET/BT: 5.2% and 5.9%, or 19.8% and 4.7%. Deliveries outnumber new orders, so that the
/// backlog stays short.
fn weights(mix: Mix) -> [(TransactionKind, u32); 6] {
    use TransactionKind::*;
    let [status, level, payment, delivery, new, card] = match mix {
        Mix::Update | Mix::ReadOnly | Mix::Mixed => [702, 152, 86, 35, 25, 0],
        Mix::UpdateHeavy => [5, 190, 610, 113, 82, 0],
        Mix::DebitCredit => [0, 0, 0, 0, 0, 1000],
    };
    [
        (OrderStatus, status),
        (StockLevel, level),
        (Payment, payment),
        (Delivery, delivery),
        (NewOrder, new),
        (Card, card),
    ]
}

/// One user of the application.
pub struct Terminal {
    pub rng: Rng,
}

impl Terminal {
    pub fn new(seed: u64, number: UserNo) -> Self {
        Self {
            rng: Rng::with_seed(seed ^ u64::from(number).wrapping_mul(0x9e37_79b9_7f4a_7c15))
                .fork(),
        }
    }

    /// The next pause as a share of the mean: exponential, so that arrivals are Poisson.
    pub fn pause_share(&mut self) -> f64 {
        -f64::from((1.0 - self.rng.f32()).ln())
    }

    /// Whether the next transaction goes to the first warehouse.
    pub fn goes_hot(&mut self, config: &WorkloadConfig) -> bool {
        config.hot_pct > 0.0 && self.rng.f64() * 100.0 < config.hot_pct
    }

    pub fn draw(&mut self, mix: Mix) -> TransactionKind {
        let mut lot = self.rng.u32(0..1000);
        let drawn =
            |(_, weight): &(_, u32)| lot.checked_sub(*weight).map(|rest| lot = rest).is_none();
        weights(mix).into_iter().find(drawn).expect("the weights add up to 1,000").0
    }

    /// After a refusal the caller backs out.
    pub async fn run(
        &mut self,
        transaction: TransactionKind,
        session: &mut impl Commands,
        config: &WorkloadConfig,
    ) -> Reply<()> {
        let (hot, rng) = (self.goes_hot(config), &mut self.rng);
        let warehouse = if hot { 1 } else { rng.i64(1..=config.warehouses.into()) };
        let district = schema::DISTRICT.key(warehouse, rng.i64(0..schema::DISTRICTS));
        let updates = config.mix != Mix::ReadOnly;
        session.begin_transaction(transaction as usize);
        let mut clerk = Clerk { session, rng, warehouse, district, updates };
        // Boxed, so that a user who is thinking takes little memory.
        match transaction {
            TransactionKind::OrderStatus => Box::pin(clerk.order_status()).await,
            TransactionKind::StockLevel => Box::pin(clerk.stock_level()).await,
            TransactionKind::Payment => Box::pin(clerk.payment()).await,
            TransactionKind::Delivery => Box::pin(clerk.delivery()).await,
            TransactionKind::NewOrder => Box::pin(clerk.new_order()).await,
            TransactionKind::Card => Box::pin(clerk.card()).await,
        }
    }
}
