//! Ends a series before one of its occurrences, and makes a series of its own of the rest.

use anyhow::{Context, Result, ensure};
use jiff::SignedDuration;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::document::Document;
use super::edit::set_start_and_length;
use super::moment::Moment;
use super::rule::{MAX_OCCURRENCES, Parts};
use super::zone::Zones;
use crate::store::content::{Component, Property};

const TOO_INTRICATE: &str = "that series repeats in a way that is too intricate to change from one day on";

impl Document<'_> {
    /// Keeps those of an event's listed dates that `keep` passes, as they were written.
    fn retain_dates(&self, event: &mut Component, keep: impl Fn(DateTime) -> bool) {
        let zones = Zones::of(&self.calendar);
        for name in ["RDATE", "EXDATE"] {
            let kept = event.all(name).filter_map(|list| {
                let start = |item: &str| Moment::read(list, item.split('/').next().unwrap_or(item), &zones);
                let stays = |item: &&str| start(item).is_ok_and(|start| keep(start.in_series(&self.series.anchor)));
                let items = Vec::from_iter(list.value.split(',').filter(stays));
                (!items.is_empty()).then(|| list.with_value(&items.join(",")))
            });
            event.replace(name, Vec::from_iter(kept));
        }
    }

    /// Drops the occurrence that is `due` then, and all after it.
    pub(super) fn end_before(&mut self, due: DateTime) -> Result<()> {
        if let Some(index) = self.series.master.as_ref().map(|master| master.index) {
            let (mut event, anchor) = (self.events[index].clone(), &self.series.anchor);
            for rule in event.properties.iter_mut().filter(|property| property.name == "RRULE") {
                if super::rule::Rule::parse(&rule.value, anchor).is_ok_and(|rule| rule.end >= due) {
                    let mut parts = Parts::parse(&rule.value);
                    parts.remove("COUNT");
                    parts.set("UNTIL", anchor.clock.until(due.saturating_sub(SignedDuration::from_secs(1)))?);
                    *rule = rule.with_value(&parts.text());
                }
            }
            self.retain_dates(&mut event, |other| other < due);
            if anchor.wall >= due {
                // Only dates that are listed before its start are left.
                event.properties.push(anchor.clock.property("EXDATE", anchor.wall));
            }
            self.events[index] = event;
            self.touch(index, true);
        }
        self.retain_overrides(|other| other < due);
        Ok(())
    }

    /// The occurrence that is `due` then and all after it, under another UID.
    pub(super) fn rest(&self, due: DateTime, uid: &str, local: &TimeZone) -> Result<Self> {
        let series = &self.series;
        let master = series.master.as_ref().context("only some occurrences of that series are in this calendar")?;
        let mut event = self.events[master.index].clone();
        let is_plain = series.rules.len() <= 1 && event.get("EXRULE").is_none();
        ensure!(is_plain && !series.overrides.values().any(|entry| entry.governs_later), TOO_INTRICATE);
        let rule = series.rules.first();
        let next = rule.and_then(|rule| rule.between(due, DateTime::MAX).next());
        let mut parts = Parts::parse(&event.text("RRULE"));
        if let (Some(rule), Some(next), Some(_)) = (rule, next, parts.get("COUNT")) {
            parts.set("COUNT", rule.between(next, DateTime::MAX).take(MAX_OCCURRENCES).count());
        }
        event.replace("RRULE", next.map(|_| Property::new("RRULE", &[], &parts.text())));
        let start = Moment { wall: next.unwrap_or(due), clock: series.anchor.clock.clone() };
        set_start_and_length(&mut event, &start, master.length, local)?;
        self.retain_dates(&mut event, |other| other >= due);

        let overrides = series.overrides.range(due..).map(|(_, entry)| self.events[entry.index].clone());
        let mut events: Vec<_> = [event].into_iter().chain(overrides).collect();
        events.iter_mut().for_each(|event| event.set(Property::from_text("UID", uid)));
        Self::new(self.calendar.clone(), events, uid, self.owner)
    }
}
