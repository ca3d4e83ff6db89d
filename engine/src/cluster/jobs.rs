//! The jobs of the `mixed` workload. One keeps its priority when it moves to another nucleus.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::error::{Error, Result};
use crate::machine::Job;
use crate::user::UserNo;

#[derive(Default)]
pub struct Jobs(Mutex<BTreeMap<UserNo, Arc<Job>>>);

impl Jobs {
    /// A user's job, which is new if it has had none.
    pub fn of(&self, user: UserNo) -> Arc<Job> {
        Arc::clone(self.0.lock().entry(user).or_insert_with(|| Job::new(user).into()))
    }

    pub fn active(&self, number: UserNo) -> Result<Arc<Job>> {
        let job = self.0.lock().get(&number).filter(|job| is_active(job)).cloned();
        job.ok_or_else(|| Error::Input(format!("there is no job {number}")))
    }

    /// Visits every job that there has been, and says whether it is still at work.
    pub fn each(&self, mut visit: impl FnMut(&Job, bool)) {
        self.0.lock().values().for_each(|job| visit(job, is_active(job)));
    }
}

/// A job is active while a user's session holds a reference to it.
fn is_active(job: &Arc<Job>) -> bool {
    Arc::strong_count(job) > 1
}
