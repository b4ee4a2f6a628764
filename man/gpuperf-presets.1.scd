gpuperf-presets(1)

# NAME

gpuperf-presets - list the built-in presets, or print one

# SYNOPSIS

*gpuperf presets* [_SUBCOMMAND_] [*--format* *table*|*markdown*|*csv*|*json*]

*gpuperf presets* _SUBCOMMAND_ _NAME_

# DESCRIPTION

Lists what *--preset* takes, for every subcommand or for one, in the columns
*subcommand*, *preset* and *description*. With _NAME_ it prints that preset's
TOML, comments included, which is valid as a preset file. *gemm-select* takes
the problems of *gemm-tune*'s presets.

# PRESET FILES

*--preset* takes a built-in name, or else the path of a TOML file. Flags
override either, and an unknown key is an error. Every preset may have:

*description*
	One line that says what it is for.

*extends*
	A built-in name to start from, or a file, relative to this one's folder.
	Tables are merged with that preset's, and any other value replaces its
	value. A chain may be 16 long.

The other keys are in *gpuperf-gemm-tune*(1) and *gpuperf-problems*(5),
*gpuperf-sort-bench*(1), *gpuperf-sweep*(5), *gpuperf-exch-sched*(1) and
*gpuperf-compare*(1).

# EXIT STATUS

0 done; 2 no such subcommand or preset; 3 the output could not be written.

# EXAMPLES

Start from a copy:

```
gpuperf presets gemm-tune llm > mine.toml
gpuperf gemm-tune --preset mine.toml --dry-run
```

Or state only what differs:

```
printf 'extends = "quick"\\naxes.KeyT = ["U32"]\\n' > mine.toml
gpuperf sort-bench --preset mine.toml --dry-run
```

# SEE ALSO

*gpuperf*(1)
