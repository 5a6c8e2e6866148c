"""What things cost, for every choice of the cheaper of two ways.

The unit is the time of one multiply-add in a compiled step, a little under a nanosecond. Only the
ratios matter. They are fixed, never measured at run time, so that every process chooses alike.
"""

PER_SECOND = 1.7e9

# The Python around the arithmetic
QUESTION = 20_000  # asking the engine anything
FINDING = 2000  # checking and coding one finding
PLAN = 100_000  # one more plan for a large question
VARIABLE = 600  # planning for one variable
REVIEW = 200_000  # making a plan that can be kept
FEW_DOUBTS = 12  # so many cut-off tables are eliminated as quickly as a witness is found
STEP = 100  # one step, however small
DRAW, WALKED_DRAW = 10, 40  # one variable in one sample: in a block, or a row at a time
GAUSSIAN_QUESTION, GAUSSIAN_NODE = 300_000, 1000

# An integer program: loading the solver, and each entry of a table for each explanation
PROGRAM, PROGRAM_ENTRY = 1e9, 3e5

# Rows: each on a plan of its own, or a block of them on one plan
ROW, ROW_VARIABLE, ROW_COUNT = 8600, 290, 1.4  # the last for each entry of each CPT, in EM
BLOCK_OPERATION, UNCACHED_BLOCK_OPERATION = 0.36, 0.57
BLOCK_PLANNING = 43_000  # for each variable
BATCH = 1.4e7  # the work that a thread is handed at a time

# How a plan runs, by its multiply-adds. Tests lower these to send small questions down each route.
LIGHT = 100_000  # up to here, the first plan is run as it is
STEPPED = 6e6  # from here, a stretch at a time
LONG = 2e7  # from here, on threads and with a progress bar
STRETCH = 2**27  # between returns to Python: under a tenth of a second
SHARED_STEP = 2**19  # from here, a step is shared between threads
MATRIX_STEP = 100_000  # from here, a step may be a matrix product,
MATRIX_REUSE = 6  # if it has so many multiply-adds for each entry of its three tables
MATRIX_STRETCH = 2**32  # of such a product, which nothing can interrupt
