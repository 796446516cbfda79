//! A link as a QR code.

use clap::builder::styling::{AnsiColor, Style};
use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};

use super::Ui;
use crate::error::Result;

impl Ui {
    /// Shown only on a terminal that has the glyphs for it; the link serves elsewhere.
    pub fn qr_code(&self, link: &str) -> Result {
        let code = QrCode::with_error_correction_level(link, EcLevel::L);
        let Some(code) = code.ok().filter(|_| self.is_live() && !self.ascii) else { return Ok(()) };
        // The glyphs are the light modules, which is right on a dark terminal without colour too.
        let mut picture = code.render();
        picture.dark_color(Dense1x2::Light).light_color(Dense1x2::Dark);
        let on_black = AnsiColor::BrightWhite.on(AnsiColor::Black);
        let style = if self.color { on_black } else { Style::new() };
        picture.build().lines().try_for_each(|line| self.say(&format!("{style}{line}{style:#}")))
    }
}
