//! The help and the manual, against the parser.

use clap::builder::Resettable;
use clap::error::ErrorKind;
use clap::{Command, CommandFactory};
use heeler_testkit::manual;

use crate::commands::Cli;

/// Every command that help shows, with the words that call it.
fn commands() -> Vec<(String, Command)> {
    let mut commands = vec![("heeler".to_owned(), Cli::command())];
    let mut next = 0;
    while let Some((path, command)) = commands.get(next).cloned() {
        let shown = command.get_subcommands().filter(|it| !it.is_hide_set());
        commands.extend(shown.map(|it| (format!("{path} {}", it.get_name()), it.clone())));
        next += 1;
    }
    commands
}

fn examples(command: &Command) -> Vec<String> {
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let lines = help.lines().skip_while(|line| !line.starts_with("Example")).skip(1);
    lines.map(|line| line.trim().into()).collect()
}

/// The calls of heeler in a line of shell, each without what follows its last argument.
fn calls(line: &str) -> Vec<Vec<String>> {
    let line = line.trim_end_matches('\\');
    let words = shlex::split(&line.replace("=$(heeler", "= heeler").replace(")\n", "\n"));
    let words = words.unwrap_or_else(|| panic!("a quote is not closed: {line}"));
    let ends = |word: &String| ["|", "||", "&&", "&", ">", ">>", "<"].contains(&word.as_str());
    let call = |part: &[String]| {
        let start = part.iter().position(|word| !word.contains('='))?;
        (part[start] == "heeler").then(|| part[start..].to_vec())
    };
    words.split(ends).filter_map(call).collect()
}

fn parse(words: &[String]) -> Result<(), clap::Error> {
    // Parsing `--args @FILE` would read the file.
    let words = words.iter().map(|word| if word.starts_with('@') { "{}" } else { word });
    match Cli::command().try_get_matches_from(words) {
        Err(error) if error.use_stderr() => Err(error),
        _ => Ok(()),
    }
}

#[test]
fn every_command_has_an_example_of_itself_that_parses() {
    Cli::command().debug_assert();
    for (path, command) in commands() {
        let calls: Vec<_> = examples(&command).iter().flat_map(|line| calls(line)).collect();
        assert!(calls.iter().any(|it| it.join(" ").starts_with(&path)), "`{path}` has no example");
        for words in calls {
            parse(&words).unwrap_or_else(|error| panic!("{words:?}: {error}"));
        }
        for argument in command.get_arguments() {
            assert!(
                argument.get_help().is_some(),
                "`{path}` does not explain {}",
                argument.get_id()
            );
        }
    }
}

#[test]
fn every_command_line_in_the_manual_parses() {
    let mut faults = Vec::new();
    for (page, block) in manual::blocks("sh") {
        for words in block.split_inclusive('\n').flat_map(calls) {
            faults.extend(parse(&words).err().map(|error| format!("{page:?}: {words:?}: {error}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Prose leaves arguments out, or puts a word in their place.
#[test]
fn every_command_and_flag_that_the_manual_names_exists() {
    // `main` takes this one before the parser does.
    let is_parsed = |span: &&String| span.starts_with("heeler ") && *span != "heeler hook";
    let mut faults = Vec::new();
    for page in manual::pages() {
        for span in page.spans.iter().filter(is_parsed) {
            let words = span.split(' ').take_while(|word| !word.starts_with(['[', '<', '|', '>']));
            let error = parse(&words.map(Into::into).collect::<Vec<_>>()).err();
            let is_unknown = |error: &clap::Error| {
                matches!(error.kind(), ErrorKind::InvalidSubcommand | ErrorKind::UnknownArgument)
            };
            faults.extend(
                error.filter(is_unknown).map(|it| format!("{:?}: {span}: {it}", page.path)),
            );
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_reference_is_current() {
    fn for_print(command: Command) -> Command {
        let fenced = format!("```sh\n{}\n```", examples(&command).join("\n"));
        // Each command is drawn by itself, where a conflict with a global flag would not resolve.
        let command = command.mut_args(|argument| argument.conflicts_with(Resettable::Reset));
        command.after_help(fenced).mut_subcommands(for_print)
    }
    let options = clap_markdown::MarkdownOptions::new().title("Commands".into());
    let options = options.show_footer(false).show_table_of_contents(false);
    let page = clap_markdown::help_markdown_command_custom(&for_print(Cli::command()), &options);
    let page = page.replace(
        "This document contains the help content for the `heeler` command-line program.\n\n",
        "",
    );
    manual::assert_generated(
        "docs/commands.md",
        &page.replace("###### ", "").replace("\n\n\n\n", "\n\n"),
    );
}
