"""The simplex method with bounded variables on a dense tableau, for small linear programs.

The dual method finds a solution, and the primal one lowers its cost (Chvátal, "Linear
Programming", 1983, chapters 8 and 10). It works in floating point, so its answers prove nothing.
"""

from libc.math cimport INFINITY, fabs
from libc.stdlib cimport free

cimport cython

from satura.kernel.core.meter cimport Meter, make_room, spend

cdef double TOLERANCE = 1e-7  # by which a bound may be missed
cdef double NOISE = 1e-9      # a smaller coefficient is taken for zero

cdef enum:
    SOLVE_WORK = 4000  # with that of the caller's Python
    PIVOTS_PER_VARIABLE = 5  # after so many, it is taken to be cycling
    NONE = -1
    FAILED = -2


cdef struct Variable:
    double low, high, value, cost
    double price  # the reduced cost, if it is not basic
    bint is_basic
    int place     # its row of the tableau if it is basic, and else its column


@cython.final
cdef class Tableau:
    """The variables are the program's columns, which start as not negative, and then its rows."""

    cdef Meter meter
    cdef int width, height
    cdef Variable* variables
    cdef int* basic       # the variable of each row
    cdef int* nonbasic    # that of each column
    cdef double* entries  # by rows: each basic variable as a sum of the others
    cdef size_t variable_capacity, basic_capacity, entry_capacity
    cdef list given_rows

    def __cinit__(self, int columns, Meter meter not None):
        cdef int j
        self.meter, self.width, self.given_rows = meter, columns, []
        self.nonbasic = <int*>meter.zeroed(columns, sizeof(int))
        make_room(meter, &self.variables, &self.variable_capacity, columns, sizeof(Variable))
        for j in range(columns):
            self.nonbasic[j], self.variables[j] = j, Variable(0, INFINITY, 0, 0, 0, False, j)

    def __dealloc__(self):
        free(self.variables)
        free(self.basic)
        free(self.nonbasic)
        free(self.entries)

    def add_row(self, tuple terms not None, double low, double high):
        cdef int j, row = self.height, width = self.width
        cdef size_t size = <size_t>(row + 1) * width, count = width + row + 1
        cdef double weight
        cdef Variable* variable
        make_room(self.meter, &self.variables, &self.variable_capacity, count, sizeof(Variable))
        make_room(self.meter, &self.basic, &self.basic_capacity, row + 1, sizeof(int))
        make_room(self.meter, &self.entries, &self.entry_capacity, size, sizeof(double))
        cdef double* new = self.row(row)
        for j in range(width):
            new[j] = 0
        for column, weight in terms:
            variable = self.column(column)
            if variable.is_basic:
                add_multiple(new, weight, self.row(variable.place), width)
            else:
                new[variable.place] += weight
        self.variables[width + row] = Variable(low, high, 0, 0, 0, True, row)
        self.basic[row] = width + row
        self.given_rows.append(terms)
        self.height += 1
        return True

    def bound_row(self, int row, double low, double high):
        if not 0 <= row < self.height:
            raise IndexError("there is no such row")
        self.variables[self.width + row].low, self.variables[self.width + row].high = low, high

    def bound_columns(self, ranges):
        cdef Variable* variable
        for column, (low, high) in ranges.items():
            variable = self.column(column)
            variable.low, variable.high = low, high

    def set_costs(self, costs):
        for column, cost in enumerate(costs):
            self.column(column).cost = cost

    def solve(self):
        """A solution of least cost, or multiples of rows that exclude any; or None, if neither."""
        spend(self.meter, SOLVE_WORK)
        self.meter.budget.check()
        cdef int row = self.find_solution()
        if row >= 0:
            return self.dual_ray(row)
        if row == FAILED or not self.lower_cost():
            return None
        point = [self.variables[j].value for j in range(self.width)]
        return point if self.meets_rows(point) else None

    cdef int find_solution(self) except -3:
        """The dual simplex method. Gives a row that cannot be met, NONE, or FAILED."""
        cdef int row, column, _
        cdef Variable* leaving
        self.find_prices()
        for column in range(self.width):
            make_dual_feasible(&self.variables[self.nonbasic[column]])
        for _ in range(PIVOTS_PER_VARIABLE * (self.width + self.height) + 1):
            self.find_values()
            if (row := self.most_violated_row()) == NONE:
                return NONE
            leaving = &self.variables[self.basic[row]]
            if (column := self.cheapest_column(row, shortfall(leaving))) == NONE:
                return row
            leaving.value = leaving.low if leaving.value < leaving.low else leaving.high
            self.pivot(row, column)
        return FAILED

    cdef int most_violated_row(self) noexcept:
        cdef int i, found = NONE
        cdef double violation, most = TOLERANCE
        for i in range(self.height):
            if (violation := fabs(shortfall(&self.variables[self.basic[i]]))) > most:
                found, most = i, violation
        return found

    cdef int cheapest_column(self, int row, double direction) noexcept:
        """Of those that can move the row in that direction; in a tie, the largest pivot."""
        cdef int j, found = NONE
        cdef double entry, ratio, least = INFINITY, largest = 0
        cdef Variable* variable
        for j in range(self.width):
            entry, variable = self.row(row)[j], &self.variables[self.nonbasic[j]]
            if fabs(entry) > NOISE and room(variable, entry * direction) > 0:
                ratio = fabs(variable.price / entry)
                if ratio < least - NOISE or (ratio <= least + NOISE and fabs(entry) > largest):
                    found, least, largest = j, ratio, fabs(entry)
        return found

    cdef bint lower_cost(self) except -1:
        """The primal simplex method. Whether it has reached the least cost."""
        cdef int i, column, row, sign, direction, _
        cdef double step, rate, allowed
        cdef Variable* stopped  # the variable that meets a bound first
        self.find_prices()
        for _ in range(PIVOTS_PER_VARIABLE * (self.width + self.height) + 1):
            if (column := self.steepest_column()) == NONE:
                return True
            row, stopped = NONE, &self.variables[self.nonbasic[column]]
            direction = sign = 1 if stopped.price < 0 else -1
            step = room(stopped, direction)
            for i in range(self.height):
                if fabs(rate := self.row(i)[column] * sign) > NOISE:
                    allowed = room(&self.variables[self.basic[i]], rate) / fabs(rate)
                    if allowed < step:
                        row, stopped, step = i, &self.variables[self.basic[i]], allowed
                        direction = 1 if rate > 0 else -1
            if step == INFINITY:
                return False
            stopped.value = stopped.high if direction > 0 else stopped.low
            if row != NONE:
                self.pivot(row, column)
            self.find_values()
        return False

    cdef int steepest_column(self) noexcept:
        cdef int j, found = NONE
        cdef double most = TOLERANCE
        cdef Variable* variable
        for j in range(self.width):
            variable = &self.variables[self.nonbasic[j]]
            if fabs(variable.price) > most and room(variable, -variable.price) > 0:
                found, most = j, fabs(variable.price)
        return found

    cdef int pivot(self, int row, int column) except -1:
        cdef int i, j, entering = self.nonbasic[column], leaving = self.basic[row]
        cdef double* solved = self.row(row)
        cdef double multiple, divisor = -solved[column], price = self.variables[entering].price
        solved[column] = -1
        for j in range(self.width):
            solved[j] /= divisor
        for i in range(self.height):
            if i != row and (multiple := self.row(i)[column]) != 0:
                self.row(i)[column] = 0
                add_multiple(self.row(i), multiple, solved, self.width)
        self.basic[row], self.nonbasic[column] = entering, leaving
        self.variables[entering].is_basic, self.variables[entering].place = True, row
        self.variables[leaving].is_basic, self.variables[leaving].place = False, column
        self.variables[leaving].price = 0
        for j in range(self.width):
            self.variables[self.nonbasic[j]].price += price * solved[j]
        return spend(self.meter, self.width * self.height // 4)

    cdef void find_prices(self) noexcept:
        cdef int i, j
        cdef double price
        for j in range(self.width):
            price = self.variables[self.nonbasic[j]].cost
            for i in range(self.height):
                price += self.variables[self.basic[i]].cost * self.row(i)[j]
            self.variables[self.nonbasic[j]].price = price

    cdef void find_values(self) noexcept:
        cdef int i, j
        cdef double value
        for i in range(self.height):
            self.variables[self.basic[i]].value = 0
        for j in range(self.width):
            if (value := self.variables[self.nonbasic[j]].value) != 0:
                for i in range(self.height):
                    self.variables[self.basic[i]].value += value * self.row(i)[j]

    cdef dict dual_ray(self, int row):
        """A multiple is positive if it is of its row's upper bound."""
        cdef int j
        cdef double sign = 1 if shortfall(&self.variables[self.basic[row]]) > 0 else -1
        ray = {self.basic[row] - self.width: -sign} if self.basic[row] >= self.width else {}
        for j in range(self.width):
            if self.nonbasic[j] >= self.width and fabs(self.row(row)[j]) > NOISE:
                ray[self.nonbasic[j] - self.width] = sign * self.row(row)[j]
        return ray

    cdef bint meets_rows(self, list point) except -1:
        """Rounding errors build up in the tableau, which is never made anew."""
        cdef int i
        cdef double total, weight
        cdef Variable* variable
        for i in range(self.height):
            total, variable = 0, &self.variables[self.width + i]
            for column, weight in self.given_rows[i]:
                total += weight * <double>point[column]
            if not variable.low - TOLERANCE <= total <= variable.high + TOLERANCE:
                return False
        return True

    cdef inline double* row(self, int number) noexcept:
        return self.entries + <size_t>number * self.width

    cdef Variable* column(self, int number) except NULL:
        if not 0 <= number < self.width:
            raise IndexError("there is no such column")
        return &self.variables[number]


cdef inline void add_multiple(double* total, double multiple, double* row, int width) noexcept:
    cdef int j
    for j in range(width):
        total[j] += multiple * row[j]


cdef inline double shortfall(Variable* variable) noexcept:
    """What has to be added to bring it within its bounds."""
    return min(max(variable.value, variable.low), variable.high) - variable.value


cdef inline double room(Variable* variable, double direction) noexcept:
    """How far it may move that way."""
    if direction > 0:
        return max(variable.high - variable.value, 0)
    return max(variable.value - variable.low, 0)


cdef void make_dual_feasible(Variable* variable) noexcept:
    """Put it at its cheaper bound. If it has none there, its price is left to the primal method."""
    cdef double cheaper = variable.high if variable.price < -NOISE else variable.low
    cdef double other = variable.low if variable.price < -NOISE else variable.high
    if fabs(cheaper) < INFINITY:
        variable.value = cheaper
    else:
        variable.value, variable.price = other if fabs(other) < INFINITY else 0, 0
