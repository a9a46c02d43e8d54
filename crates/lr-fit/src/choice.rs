//! Enums that the command and Python spell by name.

/// Declares an enum whose variants are spelt as the given names.
macro_rules! named_choice {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            /// Every choice.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name on the command line.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let found = Self::ALL.iter().find(|choice| choice.name().eq_ignore_ascii_case(text));
                found.copied().ok_or_else(|| format!("expected one of: {}", [$($text),*].join(", ")))
            }
        }
    };
}

/// Declares a [`named_choice`] whose variants point to a constant `Recipe` in a file, and declares
/// those files. The variants before the first file have none.
macro_rules! registry {
    (
        $(#[$meta:meta])*
        $name:ident { $($(#[$plain_doc:meta])* $plain:ident = $plain_text:literal,)* }
        $($file:ident { $($(#[$doc:meta])* $variant:ident = $text:literal => $recipe:ident),* $(,)? })*
    ) => {
        $(mod $file;)*

        $crate::choice::named_choice! {
            $(#[$meta])*
            $name { $($(#[$plain_doc])* $plain = $plain_text,)* $($($(#[$doc])* $variant = $text,)*)* }
        }

        impl $name {
            pub(crate) fn recipe(self) -> Option<Recipe> {
                match self {
                    $(Self::$plain => None,)*
                    $($(Self::$variant => Some($file::$recipe),)*)*
                }
            }
        }
    };
}

pub(crate) use {named_choice, registry};
