"""How time and memory are shared out. No value here can change an answer.

Work is in the Meter's units, each a few nanoseconds. Seconds are of processor time, unless noted.
"""

from typing import NamedTuple


class Tuning(NamedTuple):
    # Turns, in seconds of the clock. They grow with a job's age, since a change of jobs empties
    # the processor's caches.
    shortest_turn: float = 0.02
    longest_turn: float = 0.2
    turn_growth: float = 1 / 8  # of the time that the job has had
    search_turn: int = 2_000_000  # work, between two looks at a search's goals and hints
    tick: float = 0.02  # between two looks at sleeping jobs, limits and progress
    # A kernel takes the interpreter's lock every few milliseconds, and must not wait as long.
    switch_interval: float = 0.0002
    overhead: float = 0.1  # of the time, at most, for simplifying formulas or collecting garbage

    # Memory, as fractions of the limit.
    side_memory: float = 0.6  # above it, other engines give up their memory to the state space
    lone_memory: float = 0.9  # likewise once that has ended: a run above the limit is stopped
    tidy_memory: float = 0.5  # above it, the memory of ended jobs is returned to the system
    retry_pause: float = 0.25  # seconds of the clock, after each time that a job had too little
    longest_retry_pause: float = 2.0

    # The portfolio's weights. Engines get time in proportion to them.
    state_space_weight: float = 6
    program_factor: float = 2.5  # on that weight: less can be proved of a program without it
    finished_factor: float = 3  # once it is built, when it is the likeliest to decide the rest
    partial_order_weight: float = 45  # on a program
    reachability_factor: float = 0.4  # on it too, if all goals are targets or bounds
    liveness_factor: float = 3  # or if all hold once the net is seen to be reversible
    large_factor: float = 0.4  # likewise if they are those or LTL, and the net has
    large_arcs: int = 50_000  # this many: its other engines need long to set up
    walk_weight: float = 2  # it falls, since walks find most of what they find at once
    walk_halving: int = 200_000_000  # the work after which it is half
    equation_weight: float = 3
    slow_equation_factor: float = 0.6  # for each of its jobs on the whole of a large net
    relaxation_weight: float = 5  # of the equations of a quotient, or of the flows alone
    fruitless_factor: float = 0.9  # on that after each try in a row that proves nothing,
    least_factor: float = 0.15  # down to this
    search_weight: float = 4
    coverability_weight: float = 4  # it ends at once if every sum has a bound
    coverability_places: int = 1000  # with more it gets less, since each step reads them all
    dead_run_weight: float = 3  # it soon ends if walks meet no dead state
    hint_weight: float = 1.5  # of the searches along other engines' paths
    reduced_space_weight: float = 1.5
    probe_weight: float = 1  # a probe only may simplify a formula
    reduced_count_weight: float = 4  # against the state space; it grows as the net shrinks
    crowded_count_factor: float = 2  # its least factor on a net with many tokens
    most_count_factor: float = 20

    # When the portfolio's engines start and stop.
    head_start: float = 0.25  # of the state space, so that a small model loads nothing else
    large_head_start: float = 0.3  # more, for about one round of the explicit search, on a net of
    many_places: int = 10_000  # whose orders are slow to make
    partial_order_head_start: float = 0.1  # of the state space, over the reduced one of a program
    partial_order_lead: float = 1.5  # of that, over the engines that are costly to load
    bulk_head_start: float = 1.0  # more with bulk goals, so that they do not slow down a count
    bulk_head_start_per_goal: float = 1e-4  # about what handing one out costs
    figure_head_start: float = 1.0  # more in a count, whose maxima need not wait for its end
    figure_factor: float = 0.5  # on their engines' weights, beside a count of weight 6,
    late_figure_factor: float = 0.04  # and the same once they have had, together,
    figure_seconds: float = 1.2  # this long
    count_head_start: float = 0.5  # loading the solvers of the reduced count takes about as long
    count_head_start_per_place: float = 2e-5  # more: about what it takes to set up a diagram
    crowded_head_start: float = 0.05  # diagrams seldom win on a net with many tokens
    crowded_tokens: int = 50  # in one place
    lead: float = 0.12  # of a cheap engine, before costlier ones take up its goals
    formula_lead: float = 0.04  # for each formula, of the first search on the fly
    equation_lead: float = 0.6  # it refutes many targets, each of which would cost a reduction
    flows_lead: float = 1.2  # it is for large nets, where the whole equation is slower still
    patience: float = 3.0  # the least that the others get, with no time limit, if it has failed
    folded_part: float = 0.5  # of the time, at most, goes to a large coloured net before unfolding
    busy_factor: float = 9  # times the patience that may be added, while processor time is scarce
    trace_patience: float = 2.0  # from the start, in which it goes on just for shorter traces
    most_goals: int = 48  # that have a job of one engine at a time: each job is a thread
    most_probes: int = 8
    confirming_seconds: float = 20  # the least for a cross-check, with no time limit
    confirming_factor: float = 10  # or else so many times what the first engines took

    # Work for a first look at a goal, which decides most before anything costly is set up.
    ltl_look: int = 500_000  # before the exploration, since counterexamples are mostly shallow
    target_looks: int = 30_000_000  # shared among the targets, as if there were at least
    few_targets: int = 50  # this many
    formula_look: int = 10_000_000
    formula_look_per_arc: int = 1000  # more: about what it takes to reduce the net
    hint_look: int = 1_000_000  # along another engine's path; each later try gets twice as much
    equation_look: int = 4_000_000  # each later try gets four times as much
    coverage_round: int = 2_000_000  # of walks, for a property of every transition or place
    coverage_per_arc: int = 100  # more: about what a look for an empty siphon takes
    backward_work: int = 10_000_000  # for a place's upper bound
    repetitiveness_work: int = 100_000_000
    reversibility_work: int = 100_000_000
    worth_a_quotient: int = 300  # transitions, if a goal has
    long_sum: int = 8  # a sum of this many places
    worth_flows_alone: int = 4000  # transitions; with fewer, the whole equation is quick
    widest_probe: int = 300  # transitions that it names, for the walks to watch it
    wide_property: int = 100  # parts; the goal table takes up so many at a time
    worth_a_look: int = 8_000_000  # the least work of a round, for its diagram to be searched
    worth_a_diagram: float = 0.9  # of the places, at most, are left in a net that gets its own
    worth_a_copy: float = 0.8  # of the arcs, at most, are left in a net that gets its own analyses
    few_arcs: int = 10_000  # or else this many

    # Work for the parts of one explicit search. Seeded searches depend on these.
    first_walk_turn: int = 1 << 15  # of a style of walk, or a guided search; later ones double
    longest_walk_turn: int = 1 << 19  # between two looks at the allowance
    longest_guided_turn: int = 1 << 21  # so that an easy target never waits long
    walk_head_start: int = 1 << 18  # walks meet most targets before a search is set up
    product_turn: int = 100_000  # the least, of each search of a Büchi product
    product_turn_growth: float = 1 / 32  # of the work so far, so that any one step fits in the end
    ants_divisor: int = 3  # ants get 1 / this of a search for lassos: they can prove nothing
    pump_turn: int = 1 << 16  # also the head start of breadth first, whose pumps are shortest

    # Counting by symmetry. It mostly wins soon or never, so its share falls.
    symmetry_weight: float = 0.4  # against the state space, in the end
    first_symmetry_factor: float = 12  # on that, at first
    symmetry_work: int = 200_000_000  # after which that factor is a quarter
    most_rotations: int = 100  # in a group with nothing else: each costs as much as it saves
    symmetry_trial: int = 10_000_000  # work, after which it gives up unless the orbits so far
    least_orbit_size: int = 8  # have this many markings on average
    large_orbit_size: int = 1000  # with so many instead,
    symmetry_expanded: float = 0.75  # and this part of the orbits expanded, it may end soon
    promising_symmetry_factor: float = 75  # so its factor is this
    symmetry_patience: int = 50_000_000  # work, after which it tries a larger group or reductions
    symmetry_memory: float = 0.05  # of the limit; with more, it gives up above `side_memory`

    # Partial order reduction.
    reduced_states_turn: int = 10_000  # states, between two looks at its goals
    reduced_states_trial: int = 20_000  # states of a net, after which it gives up unless
    least_reduced: float = 0.1  # this part of them left out an event

    # On a finished state space. A question's allowance of work doubles until it is enough.
    first_allowance: int = 1_000_000
    question_turn: int = 200_000  # so that cheap questions take one turn
    reorder_interval: int = 20_000_000  # work, between two looks at whether sifting would pay

    # Seconds for traces.
    easy_trace: float = 0.4  # for each shortest trace, at first
    any_traces: float = 6.0  # shared among the rest, to find any trace
    shortest_traces: float = 2.0  # shared among the same, to find the shortest after all
    trace_share: float = 0.1  # of the time that is left, if more: a distant limit means patience
    early_traces: int = 16  # a trace gets this part of that time, while verdicts are still open

    # Seconds for what follows the verdicts.
    shortening_seconds: float = 1.0  # for all the traces together
    shortening_step: float = 2e-5  # more for each of their steps
    least_vacuity: float = 0.15
    vacuity_share: float = 0.05  # of the time that the verdicts took, if that is more
    why_vacuity: float = 2.0  # in place of the least, under --why
    why_verdicts: float = 0.75  # of a time limit, under --why: the rest is for the trees
    why_tree: float = 4.0  # for each, with no time limit
    why_patience: float = 0.2  # of its part of a distant time limit, if that is more
    why_exploration: float = 0.6  # of a tree's time more, if the verdicts left no state space
    why_counts: float = 0.25  # likewise, to count the states that satisfy its subformulas
    why_turn: float = 0.05  # the first try at a question about one state; later ones triple
    why_proof: float = 1.5  # for the invariants of one claim

    # The race of orders. Its entrants are compared each time that their work has doubled.
    first_round: int = 1_000_000  # work
    first_round_per_factor: int = 600  # more on a large net, where an entrant is slow to set up
    rank_power: float = 1.6  # the n-th best has 1 / n^this of the leader's work
    rank_margin: float = 0.4  # of a round's gain, by which it has to beat one with more rounds
    entry_fee: float = 2  # the n-th entrant waits for the leader's fee * n^power first rounds
    entry_power: float = 1.45
    hopeless_rank: int = 4  # it is dropped once so many have found more with half of its work,
    hopeless_rounds: int = 3  # if it has had so many rounds
    repeat: float = 0.12  # or in that many, is within this part of a round's gain of an older one
    hopeless_power: float = 3  # or at once, if another has found this power of its states
    favourite_weight: float = 8  # of an order that was best on the net with fewer tokens
    explicit_net_weight: float = 0.5  # diagrams usually win on nets
    explicit_lead_weight: float = 4  # while no diagram has found as many states for the same work,
    explicit_lead_work: int = 400_000_000  # and it has had less than this,
    explicit_lead_expanded: float = 0.5  # and has expanded this part of the states that it found
    eager_entry: float = 0.35  # on the entry fee, while it has found more than any diagram
    explicit_program_weight: float = 3.0
    explicit_net_rank: int = 3  # the orders before it; none on a program, or on many places
    explicit_most_steps: int = 200  # unless more transitions than this can fire independently
    explicit_small_bits: int = 13  # it enters next if the leader has under 2^this states
    explicit_state_work: int = 30  # about the least that it spends on a state
    pump_weight: float = 1 / 8  # of all the entrants' work, for a proof of unboundedness

    # Dynamic reordering. Saturation pauses each time that its work has doubled, or later.
    first_pause: int = 100_000  # work
    first_pause_per_level: int = 100
    scaled_down_pause: int = 1_000_000_000  # under the order that was best with fewer tokens
    reordering_share: float = 0.5  # of the exploration's work so far, for each part of one pause
    reordering_debt: float = 0.5  # times all the pauses' work: the exploration's before the next
    failed_reordering_debt: float = 2  # the same after a pause that changed nothing
    reordering_gain: float = 0.8  # of the cost, at most, is left in an order that is taken
    restart_gain: float = 0.5  # of the spans, in an order that is worth losing the states found


TUNING = Tuning()
