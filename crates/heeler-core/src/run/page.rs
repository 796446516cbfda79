//! Parts of a run that cost the same to show however large the run is.

use super::{RequestFilter, RequestGroup, Run};
use crate::Core;
use crate::id::{RequestId, RunId};
use crate::time::Time;

impl Core {
    /// Phases without a fitting request are left out.
    pub fn request_groups(
        &self,
        id: RunId,
        filter: &RequestFilter,
        now: Time,
    ) -> Option<Vec<RequestGroup>> {
        let run = self.run(id)?;
        let group = |phase: usize| {
            let mut fitting = run.fitting(phase, filter).skip(filter.skip);
            let page = fitting.by_ref().take(filter.limit);
            let requests =
                page.map(|number| self.request_view(RequestId { run: id, number }, now)).collect();
            RequestGroup { phase, requests, more: fitting.next().is_some() }
        };
        let phases =
            (0..=run.phases.len()).filter(|it| filter.phase.is_none_or(|only| only == *it));
        Some(phases.map(group).filter(|group| !group.requests.is_empty()).collect())
    }
}

impl Run {
    fn fitting(&self, phase: usize, filter: &RequestFilter) -> impl Iterator<Item = u32> {
        let title = phase.checked_sub(1).map(|index| self.phases[index].title.clone());
        let (state, text) = (filter.state, filter.text.trim().to_lowercase());
        let called = self.called_by_phase.get(&title).into_iter().flatten().copied();
        called.filter(move |number| {
            state.is_none_or(|state| state == self.state_of(*number))
                && (text.is_empty() || self.request(*number).label().to_lowercase().contains(&text))
        })
    }
}
