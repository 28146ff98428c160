// Constants that the AssemblyScript loops and their TypeScript callers share.

/** Rows that lie side by side in one panel. */
export const PANEL = 32;
/** Rows of a register tile. Its 12 accumulators and 3 operands fill the vector registers of x64. */
export const TILE_ROWS = 6;
/** Kernel rows whose terms are added in the kernel's precision before the sum joins a float64 total. */
export const GROUP = 3 * TILE_ROWS;
/** The most rows in one batch: whole groups and whole panels. */
export const MAX_BATCH_ROWS = GROUP * PANEL;
/** The granularity of the coefficient runs of a prediction. */
export const RUN_STEP = 16;

/** In place of a feature's slot: its entries go in the inverted index, not the panels. */
export const RARE = -1;
/** In place of a row's original: the encoding cannot hold the row accurately. */
export const REJECTED = -1;

// The packer's counts of distinct rows, rejected rows and rare entries.
export const DISTINCT_COUNT = 0;
export const REJECTED_COUNT = 1;
export const RARE_COUNT = 2;

// Arithmetic.
export const INT16 = 0;
export const FLOAT32 = 1;
export const FLOAT64 = 2;
/** Real values rounded to 16-bit integers for the products, with float32 norms. Only for full rows, in the wide build. */
export const QUANTIZED = 3;
/** The largest mean square of a quantized row's rounding errors. Uniform errors have 1/12. */
export const MAX_ROUNDING_VARIANCE = 0.11;

// The term t(x, y) that is summed over the features of two rows.
export const PRODUCT = 0;
export const DIFFERENCE = 1;
export const OVERLAP = 2;
export const HARMONIC = 3;
export const DISTANCE = 4;
export const CHI_SQUARE = 5;

// The function that turns that sum into a kernel value.
export const EXPONENTIAL = 0;
export const POWER = 1;
export const TANH = 2;

/** The rows of a band of a linear Gram matrix, which share each pass over a column. */
export const GRAM_BAND_ROWS = 8;

// The first nodes of an n-gram trie. N-grams of characters start at one root, and words at the other.
export const CHARACTER_ROOT = 0;
export const WORD_ROOT = 1;
export const ROOT_COUNT = 2;

/** A character of a text is its code point << CLASS_BITS | its class. */
export const CLASS_BITS = 3;
export const SEPARATOR = 1;
export const MARK = 2;
/** A letter of a script that puts no spaces between words. */
export const UNSPACED = 3;
export const ALPHANUMERIC = 4;
export const SYMBOL = 5;
