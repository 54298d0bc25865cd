"""LBP, LAB and BLB (thesis 3.1)."""
