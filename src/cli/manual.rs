//! `attendant completions` and `attendant man`, both made from the definition of the command line.

use anyhow::Result;
use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use super::Arguments;
use crate::assistant::COMMANDS;

pub fn completions(shell: Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "attendant", &mut script);
    super::print(String::from_utf8(script)?.trim_end())
}

/// One page, with a section for each command.
pub fn man() -> Result<()> {
    let (root, mut page) = (Arguments::command(), String::new());
    let man = Man::new(root.clone());
    let mut head = Vec::new();
    man.render_title(&mut head)?;
    man.render_name_section(&mut head)?;
    man.render_synopsis_section(&mut head)?;
    man.render_options_section(&mut head)?;
    page += &(String::from_utf8(head)? + ".SH COMMANDS\n");
    for command in root.get_subcommands() {
        page += &section(command)?;
    }
    page += ".SH COMMANDS IN A CHAT\n";
    page.extend(COMMANDS.iter().map(|(usage, purpose)| format!(".TP\n.B {usage}\n{purpose}\n")));
    super::print(page.trim_end())
}

fn section(command: &Command) -> Result<String> {
    let mut command = command.clone().bin_name(format!("attendant {}", command.get_name())).disable_help_flag(true);
    let mut options = Vec::new();
    if command.get_arguments().next().is_some() {
        Man::new(command.clone()).render_options_section(&mut options)?;
    }
    let options: String =
        String::from_utf8(options)?.split_inclusive('\n').filter(|row| !row.starts_with(".SH")).collect();
    let usage = command.render_usage().to_string().replace("Usage: ", "").replace('-', "\\-");
    let about = command.get_about().map(ToString::to_string).unwrap_or_default();
    Ok(format!(".SS \"{}\"\n{about}.\n{options}", usage.lines().next().unwrap_or_default()))
}
