<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="7" failures="1" errors="0" skipped="2">
  <testsuite name="assay" tests="7" failures="1" errors="0" skipped="2">
    <properties>
      <property name="vulkan:0" value="llvmpipe (LLVM 15.0.6, 256 bits), llvmpipe, Mesa 22.3.6 (LLVM 15.0.6)"/>
      <property name="opencl:0" value="pthread-haswell-AMD EPYC, Portable Computing Language, 3.1+debian"/>
    </properties>
    <testcase classname="vulkan:0.softmax.split" name="softmax:rows=2:cols=9:uniform:36712"/>
    <testcase classname="vulkan:0.softmax.split" name="softmax:rows=2:cols=9:needles:88488"><skipped message="the baseline skips it"/></testcase>
    <testcase classname="opencl:0.negate.tail" name="negate:rows=2:cols=6:uniform:97782"/>
    <testcase classname="opencl:0.negate.tail" name="negate:rows=3:cols=7:uniform:7851"><failure message="3 of 21 elements of y were never written" type="wrong">WRONG  negate:rows=3:cols=7:uniform:7851, kernel tail on opencl:0
  integrity 3 of 21 elements of y were never written
  where     only the last of 7 columns; never written
  worst     y[6]: got nan, expected 0.694767237, inf ULP off, bound 0
  replay    assay check --device opencl:0 --kernel own/tail.ini --case negate:rows=3:cols=7:uniform:7851
  fails     only when cols is odd
  smallest  negate:rows=1:cols=1:ones:7851
  where     all of y; never written
  worst     y[0]: got nan, expected -1, inf ULP off, bound 0
  replay    assay check --device opencl:0 --kernel own/tail.ini --case negate:rows=1:cols=1:ones:7851
  repro     written/repro
</failure></testcase>
    <testcase classname="opencl:0.negate.whole" name="negate:rows=2:cols=6:uniform:97782"/>
    <testcase classname="opencl:0.negate.whole" name="negate:rows=3:cols=7:uniform:7851"/>
    <testcase classname="opencl:0.negate.refused" name="negate"><skipped message="the device lacks cooperative_matrix"/></testcase>
  </testsuite>
</testsuites>
