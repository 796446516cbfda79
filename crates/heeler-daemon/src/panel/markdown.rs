//! An agent's Markdown. This is the only place where text becomes markup.

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Alignment, CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

pub fn markdown(text: &str) -> Markup {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let mut links = Vec::new();
    let events = Parser::new_ext(text, options).filter_map(|event| harmless(event, &mut links));
    let mut rendered = String::new();
    pulldown_cmark::html::push_html(&mut rendered, events);
    html! { .markdown { (PreEscaped(rendered)) } }
}

/// HTML becomes text, and an image a link. `links` says of each open link whether it was kept.
fn harmless<'a>(event: Event<'a>, links: &mut Vec<bool>) -> Option<Event<'a>> {
    Some(match event {
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
        Event::Start(
            Tag::Link { link_type, dest_url, title, id }
            | Tag::Image { link_type, dest_url, title, id },
        ) => {
            let kept = is_web_page(&dest_url);
            links.push(kept);
            kept.then_some(Event::Start(Tag::Link { link_type, dest_url, title, id }))?
        }
        Event::End(TagEnd::Link | TagEnd::Image) => {
            links.pop()?.then_some(Event::End(TagEnd::Link))?
        }
        // Alignment would be an inline style, which the content security policy refuses.
        Event::Start(Tag::Table(columns)) => {
            Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))
        }
        other => other,
    })
}

fn is_web_page(url: &str) -> bool {
    url.starts_with("https://") || url.starts_with("http://")
}

#[cfg(test)]
mod tests {
    use super::markdown;

    #[test]
    fn markup_stays_text_and_only_web_pages_are_linked() {
        let text = "<b>x</b> ![cat](https://example.com/c.png) [go](javascript:alert(1)) **y**";
        assert_eq!(
            markdown(text).into_string(),
            "<div class=\"markdown\"><p>&lt;b&gt;x&lt;/b&gt; \
             <a href=\"https://example.com/c.png\">cat</a> go <strong>y</strong></p>\n</div>"
        );
    }
}
