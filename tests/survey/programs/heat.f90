! Heat along a rod. The argument chooses the bug.
module rod
  implicit none
  real :: cells(16) = 0
  real, pointer :: boundary => null()
contains
  subroutine relax()
    cells(1) = boundary
    cells(2:15) = (cells(1:14) + cells(3:16)) / 2
  end subroutine

  subroutine normalise()
    cells = (cells + 1) / sum(cells)
  end subroutine

  subroutine check_energy()
    if (sum(cells) <= 0) call abort()
  end subroutine

  integer function cells_per_rank(ranks)
    integer, intent(in) :: ranks
    cells_per_rank = size(cells) / ranks
  end function
end module

program heat
  use rod
  implicit none
  character(32) :: bug
  call get_command_argument(1, bug)
  if (bug == 'null-pointer') call relax()
  if (bug == 'divide') call normalise()
  if (bug == 'abort') call check_energy()
  print *, cells_per_rank(command_argument_count() - 1), cells
end program
