<?xml version="1.0"?>
<opencv_storage><cascade><stageType>BOOST</stageType>
<featureType>LBP</featureType><width>20</width><height>20</height>
<featureParams><maxCatCount>256</maxCatCount></featureParams>
<stages>
<_><stageThreshold>-0.2</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 0 -825366344 -1971503703 -1824329699 -2076497994 -1394716357 1345485432 641735758 1772771705</internalNodes><leafValues>0.725 -0.811</leafValues></_>
<_><internalNodes>0 -1 1 -956287156 1356580685 733909168 -2135721880 -454625808 1535039679 233280799 -2003234701</internalNodes><leafValues>0.811 -0.423</leafValues></_>
<_><internalNodes>0 -1 2 -1802169800 -860230880 -81340687 -332055857 -415587572 -2025851587 -2124494232 -1613691040</internalNodes><leafValues>0.769 -0.753</leafValues></_>
<_><internalNodes>0 -1 3 -167840486 2135500413 1309918527 2065172054 -517443283 796896755 1933166142 646217670</internalNodes><leafValues>0.782 -0.572</leafValues></_>
</weakClassifiers></_>
<_><stageThreshold>-0.2</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 4 1483827771 108895985 -535081448 -815004939 -330887912 -60836671 939832131 1672837510</internalNodes><leafValues>0.954 -0.55</leafValues></_>
<_><internalNodes>0 -1 5 942790307 405015545 18977858 -696165986 1119523516 -465492849 -737981974 1676215578</internalNodes><leafValues>0.459 -0.736</leafValues></_>
<_><internalNodes>0 -1 6 -425857457 1233077841 -788271776 -1119399719 1252794116 1616987458 -1806893972 -1895935854</internalNodes><leafValues>0.535 -0.405</leafValues></_>
<_><internalNodes>0 -1 7 881939820 -1156882904 1146797448 -1924053862 301053867 -409946727 2133071292 -1294876615</internalNodes><leafValues>0.364 -0.706</leafValues></_>
</weakClassifiers></_>
<_><stageThreshold>-0.2</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 8 1676741358 -1290571342 1109141732 1898861350 -1938762220 -579347416 586318316 -1694384873</internalNodes><leafValues>0.74 -0.949</leafValues></_>
<_><internalNodes>0 -1 9 -1306729933 -447477 -1933453712 -321140611 1912606385 516312844 -645918872 2126423298</internalNodes><leafValues>0.964 -0.622</leafValues></_>
<_><internalNodes>0 -1 10 -342558690 125894769 -1158578222 1227440238 -1813725363 -366550336 -936900267 1007099272</internalNodes><leafValues>0.798 -0.952</leafValues></_>
<_><internalNodes>0 -1 11 2020023205 1835771794 722589911 2009727682 1594565091 -2084320550 -1635365220 1561822295</internalNodes><leafValues>0.987 -0.97</leafValues></_>
</weakClassifiers></_>
</stages><features>
<_><rect>6 5 3 2</rect></_>
<_><rect>5 4 3 4</rect></_>
<_><rect>0 6 2 3</rect></_>
<_><rect>2 4 4 3</rect></_>
<_><rect>7 1 3 4</rect></_>
<_><rect>5 4 2 2</rect></_>
<_><rect>0 0 3 4</rect></_>
<_><rect>6 3 4 4</rect></_>
<_><rect>7 2 4 4</rect></_>
<_><rect>3 3 3 4</rect></_>
<_><rect>6 6 3 3</rect></_>
<_><rect>1 0 2 4</rect></_>
</features></cascade></opencv_storage>
