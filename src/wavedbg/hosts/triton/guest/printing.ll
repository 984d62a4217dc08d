; What `tl.device_print` and a failed assertion call. ROCm's library would ask the host at each call,
; and wait. These write to the printf buffer instead, so that printing can be stepped and replayed.
;
; A record is laid out as Clang's for HIP, where the format is not a constant: a word with four times
; its size, the format padded to eight bytes, and eight bytes for each argument. The "message" that
; goes from call to call is where the next argument belongs, or 0 if the buffer is full.

define i64 @__ockl_printf_begin(i64 %version) {
  ret i64 0
}

define i64 @__ockl_fprintf_stderr_begin() {
  ret i64 0
}

; Triton calls it once for each message, with the format. An assertion's has no terminator, and
; gets one from the buffer, which starts as zeros.
define i64 @__ockl_printf_append_string_n(i64 %message, ptr %format, i64 %length, i32 %is_last) {
entry:
  br label %count

count:  ; There are no more arguments than percent signs.
  %i = phi i64 [ 0, %entry ], [ %i.next, %count ]
  %signs = phi i64 [ 0, %entry ], [ %signs.next, %count ]
  %place = getelementptr i8, ptr %format, i64 %i
  %character = load i8, ptr %place
  %is_sign = icmp eq i8 %character, 37
  %one = zext i1 %is_sign to i64
  %signs.next = add i64 %signs, %one
  %i.next = add i64 %i, 1
  %goes_on = icmp ult i64 %i.next, %length
  br i1 %goes_on, label %count, label %reserve

reserve:
  %is_terminated = icmp eq i8 %character, 0
  %slack = select i1 %is_terminated, i64 7, i64 8
  %rounded = add i64 %length, %slack
  %padded = and i64 %rounded, -8
  %arguments.offset = add i64 %padded, 4
  %arguments.size = mul i64 %signs.next, 8
  %size.wide = add i64 %arguments.offset, %arguments.size
  %size = trunc i64 %size.wide to i32
  %record = call ptr addrspace(1) @__printf_alloc(i32 %size)
  %is_full = icmp eq ptr addrspace(1) %record, null
  br i1 %is_full, label %lose, label %fill

fill:
  %first = shl i32 %size, 2
  store i32 %first, ptr addrspace(1) %record, align 4
  %text = getelementptr i8, ptr addrspace(1) %record, i64 4
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) align 4 %text, ptr %format, i64 %length, i1 false)
  %arguments = getelementptr i8, ptr addrspace(1) %record, i64 %arguments.offset
  %next = ptrtoint ptr addrspace(1) %arguments to i64
  ret i64 %next

lose:
  ret i64 0
}

define i64 @__ockl_printf_append_args(
    i64 %message, i32 %count, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i32 %is_last) {
  %after.a = call i64 @append(i64 %message, i32 %count, i32 0, i64 %a)
  %after.b = call i64 @append(i64 %after.a, i32 %count, i32 1, i64 %b)
  %after.c = call i64 @append(i64 %after.b, i32 %count, i32 2, i64 %c)
  %after.d = call i64 @append(i64 %after.c, i32 %count, i32 3, i64 %d)
  %after.e = call i64 @append(i64 %after.d, i32 %count, i32 4, i64 %e)
  %after.f = call i64 @append(i64 %after.e, i32 %count, i32 5, i64 %f)
  %after.g = call i64 @append(i64 %after.f, i32 %count, i32 6, i64 %g)
  ret i64 %after.g
}

define internal i64 @append(i64 %message, i32 %count, i32 %index, i64 %value) alwaysinline {
  %has_room = icmp ne i64 %message, 0
  %is_given = icmp ult i32 %index, %count
  %is_wanted = and i1 %has_room, %is_given
  br i1 %is_wanted, label %write, label %pass

write:
  %place = inttoptr i64 %message to ptr addrspace(1)
  store i64 %value, ptr addrspace(1) %place, align 4
  %next = add i64 %message, 8
  ret i64 %next

pass:
  ret i64 %message
}

; The buffer begins with the bytes used and the bytes available. Clearing those says that it is full.
define internal ptr addrspace(1) @__printf_alloc(i32 %size) noinline {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %hidden_printf_buffer = getelementptr i8, ptr addrspace(4) %hidden, i64 72
  %used = load ptr addrspace(1), ptr addrspace(4) %hidden_printf_buffer, align 8
  %available = getelementptr i8, ptr addrspace(1) %used, i64 4
  %limit = load atomic i32, ptr addrspace(1) %available syncscope("agent") monotonic, align 4
  %is_open = icmp ne i32 %limit, 0
  br i1 %is_open, label %reserve, label %refuse

reserve:
  %before = atomicrmw add ptr addrspace(1) %used, i32 %size syncscope("agent") monotonic, align 4
  %start = add i32 %before, 8
  %end = add i32 %start, %size
  %fits = icmp ule i32 %end, %limit
  br i1 %fits, label %give, label %close

give:
  %record = getelementptr i8, ptr addrspace(1) %used, i32 %start
  ret ptr addrspace(1) %record

close:
  store atomic i32 0, ptr addrspace(1) %available syncscope("agent") monotonic, align 4
  br label %refuse

refuse:
  ret ptr addrspace(1) null
}

declare ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
declare void @llvm.memcpy.p1.p0.i64(ptr addrspace(1), ptr, i64, i1)

; A kernel is given the buffer if its code object lists a format.
!llvm.printf.fmts = !{!0}
!0 = !{!"0:0:0,"}
