//! Commands as the model wrote them.

/// The words as one line, or just the script if they only hand one to a shell.
pub fn command_line(words: Vec<String>) -> String {
    let is_shell = |program: &str| {
        let name = ["/usr/bin/", "/bin/"].iter().find_map(|folder| program.strip_prefix(folder));
        matches!(name.unwrap_or(program), "bash" | "sh" | "zsh")
    };
    match &words[..] {
        [shell, flag, script] if is_shell(shell) && matches!(&flag[..], "-c" | "-lc") => {
            script.clone()
        }
        _ => shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" ")),
    }
}
