module stock
  private :: reserve
contains
  subroutine reserve(count)
    integer, pointer :: count
    call clear()
  contains
    subroutine clear()
      count = 0
    end subroutine
  end subroutine

  subroutine order()
    integer, pointer :: count => null()
    call reserve(count)
  end subroutine
end module

program shop
  use stock
  call order()
end program
