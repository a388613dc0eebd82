//! What the full screen has of a home besides its mail: the sync, and the size that the panels were left at.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::view::PanelSize;
use crate::assistant::lines::{self, Line};
use crate::store::Syncer;

#[derive(Serialize, Deserialize)]
struct Habits {
    version: u32,
    panels: PanelSize,
}

impl Line for Habits {
    const VERSION: u32 = 1;
}

/// A replay's has neither.
#[derive(Default)]
pub struct Desk {
    pub syncer: Option<Syncer>,
    /// The last error of a sync that the chat has told of.
    pub told: Option<String>,
    pub panels: PanelSize,
    /// `None` to write nothing.
    file: Option<PathBuf>,
}

impl Desk {
    pub fn open(home: &Path, read_only: bool) -> Result<Self> {
        let file = home.join("screen.json");
        let saved: Vec<Habits> = lines::parse(&fs::read(&file).unwrap_or_default(), &file, &mut Vec::new());
        let panels = saved.last().map(|habits| habits.panels).unwrap_or_default();
        Ok(if read_only {
            Self { panels, ..Self::default() }
        } else {
            Self { syncer: Syncer::open(home)?, told: None, panels, file: Some(file) }
        })
    }

    pub fn remember(&self, panels: PanelSize) -> Result<()> {
        let habits = [Habits { version: Habits::VERSION, panels }];
        self.file.iter().try_for_each(|file| lines::replace(file, |_| true, &habits))
    }
}
