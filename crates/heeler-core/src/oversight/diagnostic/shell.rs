//! Splits a command line into its simple commands: enough to tell what it does, never to run it.

/// A program with its arguments.
#[derive(Debug, Default)]
pub struct Simple<'a> {
    /// Without redirections, and with the quotes that they had.
    pub words: Vec<&'a str>,
    /// The file that `>` sends its output to.
    pub target: Option<&'a str>,
    /// The text of its here-document.
    pub document: &'a str,
    /// It reads from a pipe.
    pub piped: bool,
    /// The line can succeed although the command before this one failed.
    pub hides_status: bool,
}

pub fn split(line: &str) -> Vec<Simple<'_>> {
    let mut commands = vec![Simple::default()];
    // A here-document starts on the next line: the command that takes it, and its last word.
    let mut awaited = None;
    let mut rest = line;
    while let Some(token) = next_token(&mut rest) {
        let position = commands.len() - 1;
        let current = &mut commands[position];
        match token {
            ";" | "\n" | "&" | "&&" | "|" | "||" | "|&" | "(" | ")" => {
                if let Some((owner, end)) = awaited.take_if(|_| token == "\n") {
                    let owner: &mut Simple = &mut commands[owner];
                    owner.document = take_document(&mut rest, end);
                }
                let piped = matches!(token, "|" | "|&");
                commands.push(Simple { piped, hides_status: token != "&&", ..Simple::default() });
            }
            "<<" | "<<-" => awaited = next_token(&mut rest).map(|end| (position, unquoted(end))),
            ">" | ">>" | "&>" => {
                current.target = next_token(&mut rest).filter(|file| !file.starts_with("/dev/"));
            }
            "<" | "<<<" => current.words.extend(next_token(&mut rest)),
            ">&" | "2>" | "2>>" | "2>&" => drop(next_token(&mut rest)),
            _ if token.starts_with('#') => rest = &rest[rest.find('\n').unwrap_or(rest.len())..],
            word => current.words.push(word),
        }
    }
    commands.retain(|command| !command.words.is_empty());
    commands
}

pub fn unquoted(word: &str) -> &str {
    word.trim_matches(['\'', '"'])
}

fn next_token<'a>(rest: &mut &'a str) -> Option<&'a str> {
    /// Each comes before those that it starts with.
    const OPERATORS: [&str; 20] = [
        "<<<", "<<-", "2>>", "2>&", "&&", "||", "|&", "<<", ">>", ">&", "&>", "2>", ";", "\n", "&",
        "|", "(", ")", "<", ">",
    ];
    const BLANKS: [char; 3] = [' ', '\t', '\r'];
    let mut text = rest.trim_start_matches(BLANKS);
    while let Some(continued) = text.strip_prefix("\\\n") {
        text = continued.trim_start_matches(BLANKS);
    }
    let is_word = text.bytes().next()?.is_ascii_alphabetic();
    let operator = if is_word { None } else { OPERATORS.iter().find(|it| text.starts_with(**it)) };
    let (token, after) = text.split_at(operator.map_or_else(|| word_length(text), |it| it.len()));
    *rest = after;
    Some(token)
}

fn word_length(text: &str) -> usize {
    let mut quote = None;
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (quote, byte) {
            (None | Some(b'"'), b'\\') => drop(bytes.next()),
            (None, b'\'' | b'"') => quote = Some(byte),
            (
                None,
                b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>',
            ) => {
                return at;
            }
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
    }
    text.len()
}

fn take_document<'a>(rest: &mut &'a str, end: &str) -> &'a str {
    let mut length = 0;
    for line in rest.split_inclusive('\n') {
        length += line.len();
        if line.trim() == end {
            break;
        }
    }
    let (document, after) = rest.split_at(length);
    *rest = after;
    document
}
